"""Each thing that must work for an agent to have its memory, tried for real."""

import json
import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from uuid import uuid4

from loredb.errors import Code, LoreError, StartupError
from loredb_agent.config.clients import connect
from loredb_agent.config.identity import further_namespaces, is_granted
from loredb_agent.config.places import state_folder
from loredb_agent.config.settings import Settings
from loredb_agent.hook import state
from loredb_agent.hook.gaps import is_paused
from loredb_agent.hook.session import Session
from loredb_agent.hook.spool import MAX_BYTES, Spool
from loredb_agent.setup import hosts
from loredb_agent.setup.edits import text_of
from loredb_client import Client

TIMEOUT_S = 10
PROBE_COLLECTION = "doctor"


@dataclass(frozen=True)
class Check:
    name: str
    verdict: Literal["ok", "note", "fail"]
    finding: str
    remedy: str = ""


def examine(settings: Settings, server_only: bool = False) -> Iterator[Check]:
    with connect(settings.server, settings.namespace, TIMEOUT_S) as client:
        reachable = False
        for check in _of_the_server(settings, client):
            reachable = check.name == "model"  # the last, so the others passed
            yield check
    if server_only:
        return
    yield from _of_the_hooks(settings)
    yield from _of_the_spool(settings, reachable)
    yield _of_the_last_capture(settings)


def _of_the_server(settings: Settings, client: Client) -> Iterator[Check]:
    server, namespace = settings.server, settings.namespace
    login = f"`loredb login {server.address}`"
    try:
        yield Check("server", "ok", f"LoreDB {client.ping()['version']} at {server.address}")
    except LoreError as error:
        start = "Run `loredb serve` or `loredb service install`, or `loredb login` to another."
        yield Check("server", "fail", str(error), start)
        return
    try:
        whoami = client.call("whoami")
    except LoreError as error:
        remedy = f"Get a token from the server's admin, and save it with {login}."
        if error.code is Code.INVALID_REQUEST:
            remedy = "That server is not LoreDB. Is AegisDB still running on its port?"
        yield Check("token", "fail", str(error)[:200], remedy)
        return
    for name in (namespace, *further_namespaces(settings, whoami)):
        if not is_granted(whoami, name):
            granted = ", ".join(grant["namespace"] for grant in whoami["grants"])
            remedy = "Get a token for it, or choose one of those with `loredb init --namespace`."
            yield Check(
                "token", "fail", f"{whoami['user']} may not read {name}, only {granted}", remedy
            )
            return
    writes = is_granted(whoami, namespace, "rw")
    who = (
        f"{whoami['user']} may {'read and write' if writes else 'only read'}"
        if whoami["user"]
        else "tokens are off; using"
    )
    yield Check(
        "token",
        "ok" if writes else "note",
        f"{who} {namespace}",
        "" if writes else "Nothing can be captured: run `loredb capture off`, or get an rw token.",
    )
    try:
        if writes:
            yield _round_trip(client)
        degraded = client.recall("is the model ready?", track_usage=False).degraded_reasons
        warnings = client.call("briefing", budget_tokens=0)["warnings"]
    except LoreError as error:
        yield Check(
            "round trip",
            "fail",
            str(error),
            "That is the server's own reason: show it to its admin.",
        )
        return
    remedy = "Run the server with `loredb serve`, and read its log if this lasts." * bool(degraded)
    verdict: Literal["ok", "note", "fail"] = "fail" if warnings else "note" if degraded else "ok"
    yield Check("model", verdict, "; ".join(degraded) or "memories are matched by meaning", remedy)


def _round_trip(client: Client) -> Check:
    """In a collection of its own, so that it cannot reach anyone's prompt."""
    word, started = uuid4().hex, time.monotonic()
    probe = client.remember(
        f"probe {word}",
        collection=PROBE_COLLECTION,
        key="probe",
        visibility="private",
        ttl_ms=60_000,
    )
    found = client.recall(word, collection=PROBE_COLLECTION, track_usage=False).records
    client.delete(probe.id, collection=PROBE_COLLECTION)
    if probe.id not in [each.id for each in found]:
        return Check(
            "round trip", "fail", "a stored memory was not recalled", "Read the server's log."
        )
    return Check(
        "round trip",
        "ok",
        f"stored, recalled and deleted in {1000 * (time.monotonic() - started):.0f} ms",
    )


def _of_the_hooks(settings: Settings) -> Iterator[Check]:
    installed: dict[str, str] = {}
    for host, title in hosts.TITLES.items():
        for part in (
            p for root in (settings.project.root, Path.home()) for p in hosts.parts_of(host, root)
        ):
            try:
                document = (
                    json.loads(text_of(part.path) or "{}") if isinstance(part, hosts.Hooks) else {}
                )
                for command in hosts.hook_commands(document):
                    installed[title] = command
                if any(
                    name.startswith("loredb@") and on
                    for name, on in document.get("enabledPlugins", {}).items()
                ):
                    installed[f"{title}, as a plugin"] = "loredb hook"
            except (StartupError, ValueError, TypeError, AttributeError) as error:
                yield Check(
                    "hooks", "fail", f"{part.path} cannot be read: {error}", "Mend that file."
                )
    if not installed:
        yield Check(
            "hooks", "fail", "no agent has them, here or for this user", "Run `loredb init`."
        )
    for title, command in installed.items():
        if cause := _hook_fault(command, settings.project.root):
            yield Check(
                "hooks", "fail", f"{title}: {cause}", "Mend the above, or run `loredb init` again."
            )
        else:
            yield Check("hooks", "ok", f"{title} runs `{command}`")


def _hook_fault(command: str, root: Path) -> str:
    """A repository wrote that command, so it is looked up, and our own is run in its place."""
    if not shutil.which(program := shlex.split(command)[0]):
        return f"{program} is not on the PATH"
    if os.environ.get("LOREDB_HOOKS"):
        return "LOREDB_HOOKS turns them off"
    event = json.dumps(
        {
            "hook_event_name": "SessionStart",
            "source": "doctor",
            "session_id": "doctor",
            "cwd": str(root),
        }
    )
    done = subprocess.run(
        [*hosts.own_command(), "hook"],
        input=event,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_S,
    )
    message: str = json.loads(done.stdout or "{}").get(
        "systemMessage", done.stderr if done.returncode else ""
    )
    return message.removeprefix("LoreDB: ").removesuffix(". Run `loredb doctor`.")


def _of_the_spool(settings: Settings, reachable: bool) -> Iterator[Check]:
    session, cause = (
        Session({}, settings, time.monotonic() + 6 * TIMEOUT_S),
        "the server cannot take them",
    )
    before = len(session.spool.waiting())
    try:
        if reachable:
            session.deliver()
    except LoreError as error:
        cause = str(error)
    if waiting := len(session.spool.waiting()):
        finding = (
            f"{waiting} captures wait ({session.spool.size_bytes() / MAX_BYTES:.0%} full): {cause}"
        )
        yield Check("spool", "fail", finding, "They are delivered once that is mended.")
    else:
        yield Check("spool", "ok", f"delivered {before} captures" if before else "empty")
    for folder in (state_folder() / "projects").glob("*"):
        if place := state.read(folder / "place.json"):
            other = Spool(state.Activity(place["address"], place["namespace"]))
            if other.folder != session.spool.folder and other.waiting():
                finding = f"captures wait for {place['namespace']} at {place['address']}"
                yield Check(
                    "spool",
                    "note",
                    finding,
                    f"Run `loredb doctor` in that project, or delete {other.folder}.",
                )


def _of_the_last_capture(settings: Settings) -> Check:
    if is_paused():
        return Check("capture", "note", "paused", "Run `loredb capture resume`.")
    if settings.capture == "off":
        return Check("capture", "note", "off", "Run `loredb capture shared`, or `private`.")
    if not (last := state.Activity(settings.server.address, settings.namespace).latest("captured")):
        return Check(
            "capture", "note", "nothing yet", "Start a new session of your agent in this project."
        )
    return Check(
        "capture",
        "ok",
        f"last on {time.strftime('%Y-%m-%d %H:%M', time.localtime(last['time'] / 1000))}",
    )
