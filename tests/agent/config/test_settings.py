"""Which server and settings a folder gets."""

import pytest

from loredb.model.errors import StartupError
from loredb.settings.client import Server, parse_server
from loredb_agent.config.settings import load_settings


def test_a_repository_chooses_among_its_users_servers_and_no_others(tmp_path, monkeypatch):
    monkeypatch.setattr("os.environ", {"LOREDB_CONFIG": str(config := tmp_path / "config.toml")})
    config.write_text('[client]\ncapture = "private"\n[profiles.team]\nhost = "t:1"\ntoken = "s"')

    def settings(text, **flags):
        (tmp_path / ".loredb.toml").write_text(text)
        return load_settings(tmp_path, flags)

    assert settings('profile = "team"').server == Server("t", 1, "s")
    assert settings('profile = "team"', host="elsewhere").server == Server("elsewhere")
    assert settings('capture = "shared"').capture == "private"
    assert settings('capture = "off"', capture="shared").capture == "off"
    for text, cause in (('host = "evil"', "may not set host"), ('profile = "x"', "loredb login")):
        with pytest.raises(StartupError, match=cause):
            settings(text)


@pytest.mark.parametrize("address", ["::1", "[::1]", "[::1]:9470"])
def test_an_ipv6_address_may_have_brackets(address):
    assert parse_server(address) == Server("::1", 9470)
