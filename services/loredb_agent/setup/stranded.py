"""Captures that wait for another address or namespace than the one that a project now uses.

They are redirected only when their user asks. Two addresses may be one server, but nothing on
this machine can tell, and what was said for one server must not reach another.
"""

import shlex
from collections.abc import Iterator

from loredb.settings.client import saved_servers
from loredb_agent import state
from loredb_agent.config.settings import Settings, settled_namespace_at
from loredb_agent.git.directory import fingerprint
from loredb_agent.hook.erasures import forget_positions
from loredb_agent.namespaces.settlement import is_unsettled_name, spool_of, unsettled_name
from loredb_agent.setup.checks import Check
from loredb_agent.state.activity import Activity
from loredb_agent.state.places import state_folder
from loredb_agent.state.spool import Spool


def stranded_spools(settings: Settings) -> list[Spool]:
    """List the spools of this project's captures that its hook will not deliver."""
    return [spool for spool in _other_spools(settings) if _is_of_project(spool, settings)]


def take_captures_from(address: str, settings: Settings) -> Check:
    """Move the project's captures that wait for an address into the spool that it now uses."""
    spools = [spool for spool in stranded_spools(settings) if spool.activity.address == address]
    if not spools:
        return Check("spool", "note", f"none of this project's captures was left for {address}")
    own = spool_of(settings)
    # Erasures that were heard of while these captures lay elsewhere may be of their sessions.
    forget_positions(own.activity)
    for spool in spools:
        own.take_over(spool)
    return Check("spool", "ok", f"took over this project's captures for {address}")


def check_other_spools(settings: Settings) -> Iterator[Check]:
    """Tell of the captures that wait on this machine for other namespaces or servers."""
    for spool in _other_spools(settings):
        address = spool.activity.address
        if _is_of_project(spool, settings):
            finding = f"this project's captures wait for {_destination(spool)}"
            command = shlex.join(["loredb", "doctor", "--captures-from", address])
            present = f"{settings.namespace} at {settings.server.address}"
            remedy = f"To send them to {present}, which it now uses, run `{command}`."
        else:
            finding = f"captures wait for {spool.activity.namespace} at {address}"
            command = _command_that_delivers(spool)
            remedy = f"To send them there, run `{command}` in the project that made them."
        yield Check("spool", "note", finding, f"{remedy} To drop them, delete {spool.folder}.")


def _other_spools(settings: Settings) -> Iterator[Spool]:
    """Give each spool on this machine that holds captures, but for the one that is in use."""
    own = spool_of(settings)
    for folder in sorted((state_folder() / "projects").glob("*")):
        place = state.read(folder / "place.json")
        if not place:
            continue
        spool = Spool(Activity(place["address"], place["namespace"]))
        if spool.folder != own.folder and spool.waiting():
            yield spool


def _is_of_project(spool: Spool, settings: Settings) -> bool:
    """Tell whether the project, with the remotes that it now has, would have used a spool."""
    git = settings.project.git
    names = [settings.named_namespace]
    if git:
        # Not its default namespace, which until it is settled may be another repository's.
        names.append(settled_namespace_at(git, spool.activity.address))
        names.append(unsettled_name(fingerprint(git)))
    else:
        names.append(settings.project.default_namespace())
    return spool.activity.namespace in names


def _destination(spool: Spool) -> str:
    if is_unsettled_name(spool.activity.namespace):
        return spool.activity.address
    return f"{spool.activity.namespace} at {spool.activity.address}"


def _command_that_delivers(spool: Spool) -> str:
    """Write the command that delivers a spool, whatever its project's settings have become."""
    address = spool.activity.address
    words = ["loredb", "doctor"]
    profiles = [name for name, server in saved_servers().items() if server.address == address]
    if profiles:  # which has the token and the TLS settings too
        words += ["--profile", profiles[0]]
    else:
        words += ["--host", address]
    if not is_unsettled_name(spool.activity.namespace):
        words += ["--namespace", spool.activity.namespace]
    return shlex.join(words)
