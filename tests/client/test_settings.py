"""Which server a client goes to, by its arguments, the variables and the profiles."""

import os
from dataclasses import replace

import pytest

from loredb_client import AsyncClient, Client, LoreError

CONFIG = """
[client]
profile = "team"

[profiles.team]
host = "team.example"
token = "for-team"
tls = true

[profiles.lab]
host = "lab.example"
port = 9500
token = "for-lab"
"""


@pytest.fixture(autouse=True)
def config(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("LOREDB_", "AEGIS_")):
            monkeypatch.delenv(name)
    path = tmp_path / "config.toml"
    path.write_text(CONFIG)
    monkeypatch.setenv("LOREDB_CONFIG", str(path))
    return path


def where(client):
    return client.host, client.port, client.token, client.tls


@pytest.mark.parametrize("kind", [Client, AsyncClient])
def test_a_client_goes_to_the_default_profile_or_the_named_one(kind, monkeypatch):
    assert where(kind()) == ("team.example", 9470, "for-team", True)
    assert where(kind(profile="lab")) == ("lab.example", 9500, "for-lab", False)
    monkeypatch.setenv("LOREDB_PROFILE", "lab")
    assert where(kind()) == ("lab.example", 9500, "for-lab", False)
    assert where(kind(profile="local")) == ("127.0.0.1", 9470, None, False)


def test_with_no_settings_it_goes_to_this_machine(config):
    config.unlink()
    assert where(Client()) == ("127.0.0.1", 9470, None, False)
    assert Client().namespace is None


def test_variables_beat_the_profile_and_arguments_beat_variables(monkeypatch):
    monkeypatch.setenv("LOREDB_HOST", "other.example:9600")
    assert where(Client()) == ("other.example", 9600, None, False)
    monkeypatch.setenv("LOREDB_TOKEN", "from-variable")
    monkeypatch.setenv("LOREDB_NAMESPACE", "shop")
    assert (Client().token, Client().namespace) == ("from-variable", "shop")
    client = Client(token="mine", namespace="blog")
    assert (client.token, client.namespace) == ("mine", "blog")


def test_an_address_in_the_arguments_gets_nothing_from_the_settings(monkeypatch):
    monkeypatch.setenv("LOREDB_TOKEN", "from-variable")
    monkeypatch.setenv("LOREDB_NAMESPACE", "shop")
    monkeypatch.setenv("LOREDB_PORT", "tcp://10.0.0.1:9470")  # as Kubernetes sets it
    assert where(Client(port=9470)) == ("127.0.0.1", 9470, None, False)
    assert where(Client("team.example")) == ("team.example", 9470, None, False)
    assert Client(port=9470).namespace is None


def test_a_token_in_the_arguments_goes_to_a_profile_only_if_that_is_named():
    assert where(Client(token="mine")) == ("127.0.0.1", 9470, "mine", False)
    assert where(Client(token="mine", profile="lab")) == ("lab.example", 9500, "mine", False)


def test_a_copy_keeps_its_server():
    assert where(replace(Client(profile="lab"), namespace="x")) == where(Client(profile="lab"))


def test_a_mistake_in_the_settings_is_an_error_that_names_it(monkeypatch):
    with pytest.raises(LoreError, match="no server profile 'nope'"):
        Client(profile="nope")
    with pytest.raises(LoreError, match="cannot go with a host"):
        Client("lab.example", profile="team")
    monkeypatch.setenv("LOREDB_PORT", "many")
    with pytest.raises(LoreError, match="LOREDB_PORT must be a port"):
        Client()
