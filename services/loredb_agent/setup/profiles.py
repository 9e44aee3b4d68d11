"""A user's own settings file, with the servers that they have logged in to."""

import tomlkit

from loredb.model.errors import invalid
from loredb.runtime.network import is_loopback
from loredb_agent.config.settings import LOCAL, Server
from loredb_agent.hosts.parts import Document
from loredb_agent.setup.edits import Change, plan
from loredb_agent.state.places import config_path


def usual_name(server: Server) -> str:
    """Teammates who log in to one server get one name, which the repository can then use."""
    host = LOCAL if is_loopback(server.host) else server.host
    return host if server.port == Server().port else f"{host}-{server.port}"


def save_profile(name: str, server: Server, default: bool) -> None:
    def change(document: Document) -> None:
        profile = document.setdefault("profiles", tomlkit.table(is_super_table=True)).setdefault(
            name, {}
        )
        given = server._asdict() | {
            "tls": bool(server.tls),
            "tls_ca": isinstance(server.tls, str) and server.tls,
        }
        for key, value in given.items():
            profile.update({key: value}) if value else profile.pop(key, None)
        if default:
            document.setdefault("client", {})["profile"] = name

    _change_config(change)


def save_setting(name: str, value: str) -> None:
    """Save one of the user's settings that hold for every server."""
    _change_config(lambda document: document.setdefault("client", {}).update({name: value}))


def remove_profile(name: str) -> None:
    def change(document: Document) -> None:
        if document.get("profiles", {}).pop(name, None) is None:
            raise invalid("profile", f"there is none named {name!r}")
        if document.get("client", {}).get("profile") == name:
            del document["client"]["profile"]

    _change_config(change)


def _change_config(change: Change) -> None:
    if (path := config_path()).exists() and not path.is_file():
        raise invalid("LOREDB_CONFIG", f"{path} is not a file, so nothing can be saved in it")
    if edit := plan(path, change):
        edit.make(mode=0o600)
