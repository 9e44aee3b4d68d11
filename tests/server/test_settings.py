"""Where a server's settings come from."""

import pytest

from loredb.model.errors import StartupError
from loredb_server.settings import read_settings


@pytest.fixture
def environment(tmp_path, monkeypatch):
    config = tmp_path / "config.toml"
    config.write_text(
        '[server]\ngrpc-port = 1\nport = 1\nauth_token = ["a", "b"]\nhttp_hosts = ["A", "b,c"]\n'
    )
    variables = {"LOREDB_CONFIG": str(config), "HOME": str(tmp_path)}
    monkeypatch.setattr("os.environ", variables)
    return variables


def test_a_flag_beats_our_variable_which_beats_aegisdbs_and_the_file(environment):
    assert read_settings("serve", [])["port"] == 1
    environment["AEGIS_PORT"] = "2"
    assert read_settings("serve", [])["port"] == 2
    environment["LOREDB_PORT"] = "3"
    assert read_settings("serve", [])["port"] == 3
    environment["LOREDB_PORT"] = "tcp://10.0.0.1:9470"  # as Kubernetes sets it
    values = read_settings("serve", ["--port", "4"])
    assert (values["port"], values["grpc_port"]) == (4, 1)


def test_several_values_are_a_list_or_else_the_last_counts(environment):
    values = read_settings("serve", ["--port", "2", "--port", "3"])
    assert values["port"] == 3
    assert values["auth_token"] == ["a", "b"]
    assert values["http_hosts"] == ["a", "b", "c"]


def test_a_bad_value_stops_only_the_roles_that_take_it(environment):
    environment["LOREDB_SHARD"] = "first"
    assert "shard" not in read_settings("query", [])
    with pytest.raises(StartupError, match=r"^LOREDB_SHARD must be a whole number"):
        read_settings("storage", [])
