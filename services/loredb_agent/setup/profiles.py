"""A user's own settings file, with the servers that they have logged in to."""

import shlex

import tomlkit

from loredb.model.errors import invalid
from loredb.runtime.network import is_loopback
from loredb.settings.client import LOCAL, Server, saved_servers
from loredb.settings.places import config_path
from loredb_agent.hosts.parts import Document, drop
from loredb_agent.setup.edits import Change, plan
from loredb_agent.state.places import PRIVATE_MODE


def usual_name(server: Server) -> str:
    """Name a server's profile alike for every teammate, so that a repository can use the name."""
    host = LOCAL if is_loopback(server.host) else server.host
    return host if server.port == Server().port else f"{host}-{server.port}"


def saved_tls(name: str, server: Server) -> bool | str:
    """Give the TLS setting that is saved for a server: under this name, or else under another."""
    # Usual names are compared, as they take `localhost` and 127.0.0.1 for one host.
    settings = {
        profile: saved.tls
        for profile, saved in saved_servers().items()
        if usual_name(saved) == usual_name(server)
    }
    if name in settings:
        return settings[name]
    return next(filter(None, settings.values()), False)


def login_command(server: Server, profile: str | None) -> str:
    """Write the command that saves a new token for a server, in the profile that is in use."""
    words = ["loredb", "login", server.address]
    name = profile or usual_name(server)
    if name != usual_name(server):
        words += ["--profile", name]
    if server.tls != saved_tls(name, server):
        if isinstance(server.tls, str):
            words += ["--tls-ca", server.tls]
        else:
            words.append("--tls" if server.tls else "--no-tls")
    return shlex.join(words)


def save_profile(name: str, server: Server, default: bool, autostart: bool | None = None) -> None:
    """Save a server under a name. With `default`, it is used wherever no other is named."""
    settings = server._asdict()
    del settings["autostart_dir"]
    settings["tls"] = bool(server.tls)
    settings["tls_ca"] = server.tls if isinstance(server.tls, str) else None
    settings["tls-ca"] = None  # a spelling that is read too, and would outlast the change
    values = {key: value for key, value in settings.items() if value}
    if autostart is not None:
        values["autostart"] = autostart

    def change(document: Document) -> None:
        profiles = document.setdefault("profiles", tomlkit.table(is_super_table=True))
        if name in profiles:
            profile = profiles[name]
            for key in settings.keys() - values.keys():
                profile.pop(key, None)
            profile.update(values)
        else:
            # It is added whole: where other tables lie between the profiles, tomlkit's
            # `setdefault` gives a table that is not the one in the document.
            profiles[name] = values
        if default:
            document.setdefault("client", {})["profile"] = name

    _change_config(change)


def save_setting(name: str, value: str | bool, section: str = "client") -> None:
    """Save one of the user's settings that are no profile's."""

    def change(document: Document) -> None:
        document.setdefault(section, {})[name] = value

    _change_config(change)


def remove_profile(name: str) -> None:
    """Forget a server and its token. If it was the default, there is then none."""

    def change(document: Document) -> None:
        saved = document.get("profiles", {})
        if name not in saved:
            others = f", only {', '.join(saved)}" if saved else ""
            raise invalid("profile", f"there is none named {name!r}{others}")
        drop(document, "profiles", name)
        if document.get("client", {}).get("profile") == name:
            drop(document, "client", "profile")

    _change_config(change)


def _change_config(change: Change) -> None:
    path = config_path()
    if path.exists() and not path.is_file():
        raise invalid("LOREDB_CONFIG", f"{path} is not a file, so nothing can be saved in it")
    if edit := plan(path, change):
        edit.make(mode=PRIVATE_MODE)  # it holds tokens
