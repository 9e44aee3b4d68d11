"""Each thing that must work for an agent to have its memory, tried for real."""

import time
from collections.abc import Iterator
from contextlib import suppress
from textwrap import shorten
from uuid import uuid4

from loredb.model.errors import Code, LoreError
from loredb_agent.config.advice import no_answer_advice
from loredb_agent.config.clients import connect
from loredb_agent.config.identity import further_namespaces, is_granted
from loredb_agent.config.settings import Settings
from loredb_agent.hook.erasures import clear_erased
from loredb_agent.hook.session import Session
from loredb_agent.hosts.events import Event
from loredb_agent.hosts.host import Host
from loredb_agent.namespaces.settlement import Settler, spool_of
from loredb_agent.setup.checks import Check
from loredb_agent.setup.host_checks import check_hosts
from loredb_agent.setup.profiles import login_command
from loredb_agent.setup.stranded import check_other_spools, take_captures_from
from loredb_agent.state.activity import Activity
from loredb_agent.state.gaps import is_paused
from loredb_agent.state.spool import MAX_SPOOL_BYTES
from loredb_client import Client

TIMEOUT_S = 10
DELIVERY_S = 60  # for all that waits in the spool
MAX_ERROR_CHARS = 2000  # above any message of our own, which may end in its remedy
PROBE_COLLECTION = "doctor"


def examine(
    settings: Settings, server_only: bool = False, captures_from: str | None = None
) -> Iterator[Check]:
    """Give each check as it is made. Those of the server stop at the first that fails.

    The project's captures that wait for the address `captures_from` are delivered with its own.
    """
    steps = {
        "server": _check_server,
        "token": _check_token,
        "round trip": _check_round_trip,
        "model": _check_model,
    }
    is_usable = True
    with connect(settings.server, settings.namespace, TIMEOUT_S) as client:
        for name, step in steps.items():
            try:
                check = step(settings, client)
            except LoreError as error:
                check = Check(name, "fail", finding_of(error), _remedy(error, settings))
            yield check
            if check.verdict == "fail":
                is_usable = step is _check_model  # a server stores memories without its model
                break
        if is_usable:
            yield from _check_project(settings, client)
    if not server_only:
        yield from check_hosts(settings.project)
        if captures_from and is_usable and settings.is_settled:
            yield take_captures_from(captures_from, settings)
        yield _check_spool(settings, is_usable)
        yield from check_other_spools(settings)
        yield _check_last_capture(settings)


def finding_of(error: LoreError) -> str:
    """Give an error's message on one line. One of absurd length is cut between words."""
    return shorten(str(error), MAX_ERROR_CHARS, placeholder="…")


def _remedy(error: LoreError, settings: Settings) -> str:
    login = f"`{login_command(settings.server, settings.profile)}`"
    remedies = {
        Code.UNAVAILABLE: f"{no_answer_advice(error)}.",
        Code.UNAUTHORIZED: f"Get a token from the server's admin, and save it with {login}.",
        Code.INVALID_REQUEST: "That server is not LoreDB. Is AegisDB still running on its port?",
    }
    return remedies.get(error.code, "That is the server's own reason: show it to its admin.")


def _check_server(settings: Settings, client: Client) -> Check:
    return Check("server", "ok", f"LoreDB {client.ping()['version']} at {settings.server.address}")


def _check_token(settings: Settings, client: Client) -> Check:
    whoami = client.call("whoami")
    user = whoami["user"]
    namespace = settings.namespace
    if not user:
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


def _check_round_trip(settings: Settings, client: Client) -> Check:
    """Store, recall and delete a memory, in a collection that reaches nobody's prompt."""
    if not is_granted(client.call("whoami"), settings.namespace, "rw"):
        return Check("round trip", "ok", f"{client.count():,} memories can be read")
    word = uuid4().hex
    started = time.monotonic()
    probe = client.remember(word, collection=PROBE_COLLECTION, key="probe", visibility="private")
    found = client.recall(word, collection=PROBE_COLLECTION, track_usage=False).records
    client.delete(probe.id, collection=PROBE_COLLECTION)
    if probe.id not in [each.id for each in found]:
        return Check("round trip", "fail", "a memory was not recalled", "Read the server's log.")
    took_ms = 1000 * (time.monotonic() - started)
    return Check("round trip", "ok", f"stored, recalled and deleted in {took_ms:.0f} ms")


def _check_model(settings: Settings, client: Client) -> Check:
    reasons = client.recall("is the model ready?", track_usage=False).degraded_reasons
    if not reasons:
        return Check("model", "ok", "memories are matched by meaning")
    # A briefing warns of a model that has failed, but not of one that is still loading.
    has_failed = bool(client.call("briefing", budget_tokens=0)["warnings"])
    remedy = "If this lasts, read the server's log, or ask its admin to."
    return Check("model", "fail" if has_failed else "note", "; ".join(reasons), remedy)


def _check_project(settings: Settings, client: Client) -> Iterator[Check]:
    """Tell of memories that may be this project's, and are in another namespace."""
    if settings.named_namespace or not settings.project.git:
        return
    try:
        namespace, left = Settler(settings, client.call).settle(may_claim=False)
    except LoreError as error:
        remedy = "Name a namespace in .loredb.toml."
        yield Check("project", "fail", finding_of(error), remedy)
        return
    if left:
        yield Check("project", "note", left.notice(namespace))


def _check_spool(settings: Settings, is_server_usable: bool) -> Check:
    """Deliver the captures that wait for this project, as the hook would, and tell of any left."""
    spool = spool_of(settings)
    waited = len(spool.waiting())
    cause = "the server cannot take them"
    if is_server_usable and settings.is_settled:
        event = Event(moment="stop", name="", session_id="", folder=settings.project.root)
        session = Session(Host(), event, settings, time.monotonic() + DELIVERY_S)
        if waited:
            with suppress(LoreError, OSError):  # delivering meets any fault, and reports it
                clear_erased(session)
        try:
            session.deliver()
        except LoreError as error:
            cause = str(error)
    waiting = len(spool.waiting())
    if not waiting:
        return Check("spool", "ok", f"delivered {waited} captures" if waited else "empty")
    fullness = spool.size_bytes() / MAX_SPOOL_BYTES
    captures = "1 capture waits" if waiting == 1 else f"{waiting} captures wait"
    finding = f"{captures} ({fullness:.0%} full): {cause}"
    return Check("spool", "fail", finding, "They are delivered once that is mended.")


def _check_last_capture(settings: Settings) -> Check:
    if is_paused():
        return Check("capture", "note", "paused", "Run `loredb capture resume`.")
    if settings.capture == "off":
        return Check("capture", "note", "off", "Run `loredb capture shared`, or `private`.")
    last = Activity(settings.server.address, settings.namespace).latest("captured")
    if not last:
        remedy = "Start a new session of your agent in this project."
        return Check("capture", "note", "nothing yet", remedy)
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(last["time"] / 1000))
    return Check("capture", "ok", f"last on {when}")
