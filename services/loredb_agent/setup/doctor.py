"""Each thing that must work for an agent to have its memory, tried for real."""

import time
from collections.abc import Iterator
from uuid import uuid4

from loredb.model.errors import Code, LoreError
from loredb_agent import state
from loredb_agent.config.clients import connect
from loredb_agent.config.identity import further_namespaces, is_granted
from loredb_agent.config.settings import Settings
from loredb_agent.hook.session import Session
from loredb_agent.hosts.events import Event
from loredb_agent.hosts.host import Host
from loredb_agent.namespaces.settlement import Settler, spool_of
from loredb_agent.setup.checks import Check
from loredb_agent.setup.host_checks import check_hosts
from loredb_agent.state.activity import Activity
from loredb_agent.state.gaps import is_paused
from loredb_agent.state.places import state_folder
from loredb_agent.state.spool import MAX_SPOOL_BYTES, Spool
from loredb_client import Client

TIMEOUT_S = 10
PROBES = "doctor"


def examine(settings: Settings, server_only: bool = False) -> Iterator[Check]:
    reachable = True
    with connect(settings.server, settings.namespace, TIMEOUT_S) as client:
        for step in (_server, _token, _round_trip, _model):
            try:
                check = step(settings, client)
            except LoreError as error:
                name = step.__name__.strip("_").replace("_", " ")
                check = Check(name, "fail", str(error)[:200], _remedy(error, settings))
            yield check
            if check.verdict == "fail":
                reachable = step is _model
                break
        if reachable:
            yield from _of_the_project(settings, client)
    if not server_only:
        yield from check_hosts(settings.project)
        yield from _of_the_spool(settings, reachable)
        yield _of_the_last_capture(settings)


def _remedy(error: LoreError, settings: Settings) -> str:
    login = f"`loredb login {settings.server.address}`"
    remedies = {
        Code.UNAVAILABLE: "Run `loredb serve` or `loredb service install`, or log in to another.",
        Code.UNAUTHORIZED: f"Get a token from the server's admin, and save it with {login}.",
        Code.INVALID_REQUEST: "That server is not LoreDB. Is AegisDB still running on its port?",
    }
    return remedies.get(error.code, "That is the server's own reason: show it to its admin.")


def _server(settings: Settings, client: Client) -> Check:
    return Check("server", "ok", f"LoreDB {client.ping()['version']} at {settings.server.address}")


def _token(settings: Settings, client: Client) -> Check:
    whoami, namespace = client.call("whoami"), settings.namespace
    if not (user := whoami["user"]):
        return Check("token", "ok", f"tokens are off; using {namespace}")
    for name in (namespace, *further_namespaces(settings, whoami)):
        if not is_granted(whoami, name):
            granted = ", ".join(grant["namespace"] for grant in whoami["grants"])
            remedy = "Get a token for it, or choose one of those with `loredb init --namespace`."
            return Check("token", "fail", f"{user} may not read {name}, only {granted}", remedy)
    if is_granted(whoami, namespace, "rw"):
        return Check("token", "ok", f"{user} may read and write {namespace}")
    remedy = "Nothing can be captured: run `loredb capture off`, or get an rw token."
    return Check("token", "note", f"{user} may only read {namespace}", remedy)


def _round_trip(settings: Settings, client: Client) -> Check:
    """In a collection of its own, so that it cannot reach anyone's prompt."""
    if not is_granted(client.call("whoami"), settings.namespace, "rw"):
        return Check("round trip", "ok", f"{client.count():,} memories can be read")
    word, started = uuid4().hex, time.monotonic()
    probe = client.remember(word, collection=PROBES, key="probe", visibility="private")
    found = client.recall(word, collection=PROBES, track_usage=False).records
    client.delete(probe.id, collection=PROBES)
    if probe.id not in [each.id for each in found]:
        return Check("round trip", "fail", "a memory was not recalled", "Read the server's log.")
    took_ms = 1000 * (time.monotonic() - started)
    return Check("round trip", "ok", f"stored, recalled and deleted in {took_ms:.0f} ms")


def _model(settings: Settings, client: Client) -> Check:
    reasons = client.recall("is the model ready?", track_usage=False).degraded_reasons
    if not reasons:
        return Check("model", "ok", "memories are matched by meaning")
    failed = client.call("briefing", budget_tokens=0)["warnings"]
    remedy = "Run the server with `loredb serve`, and read its log if this lasts."
    return Check("model", "fail" if failed else "note", "; ".join(reasons), remedy)


def _of_the_project(settings: Settings, client: Client) -> Iterator[Check]:
    """Tell of memories that may be this project's, and are in another namespace."""
    if settings.named_namespace or not settings.project.git:
        return
    try:
        namespace, left = Settler(settings, client.call).settle(may_claim=False)
    except LoreError as error:
        yield Check("project", "fail", str(error)[:200], "Name a namespace in .loredb.toml.")
        return
    if left:
        yield Check("project", "note", left.notice(namespace).removeprefix("LoreDB: "))


def _of_the_spool(settings: Settings, reachable: bool) -> Iterator[Check]:
    nothing = Event("stop", "", "", settings.project.root)
    session = Session(Host(), nothing, settings, time.monotonic() + 6 * TIMEOUT_S)
    cause = "the server cannot take them"
    spool = spool_of(settings)
    before = len(spool.waiting())
    try:
        if reachable and settings.is_settled:
            session.deliver()
    except LoreError as error:
        cause = str(error)
    if waiting := len(spool.waiting()):
        finding = (
            f"{waiting} captures wait ({spool.size_bytes() / MAX_SPOOL_BYTES:.0%} full): {cause}"
        )
        yield Check("spool", "fail", finding, "They are delivered once that is mended.")
    else:
        yield Check("spool", "ok", f"delivered {before} captures" if before else "empty")
    for folder in (state_folder() / "projects").glob("*"):
        if place := state.read(folder / "place.json"):
            other = Spool(Activity(place["address"], place["namespace"]))
            if other.folder != spool.folder and other.waiting():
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
    if not (last := Activity(settings.server.address, settings.namespace).latest("captured")):
        return Check(
            "capture", "note", "nothing yet", "Start a new session of your agent in this project."
        )
    return Check(
        "capture",
        "ok",
        f"last on {time.strftime('%Y-%m-%d %H:%M', time.localtime(last['time'] / 1000))}",
    )
