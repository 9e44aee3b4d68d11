"""A load test from start to end: check, store, warm up, send, and erase what was written."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import islice
from math import ceil
from random import Random
from threading import Event
from time import monotonic
from typing import Any

from loredb.model.errors import Code, StartupError
from loredb_cli.loadtest.drivers.base import LoreDriver, RequestError
from loredb_cli.loadtest.pacing import Prepared, send_requests
from loredb_cli.loadtest.site import COLLECTION, Site
from loredb_cli.loadtest.texts import made_up_memory
from loredb_cli.loadtest.timing import Timing
from loredb_cli.loadtest.traffic import Mix, Traffic, draw_kinds
from loredb_cli.terminal.output import counted
from loredb_client.endpoint import Endpoint

MAX_REQUESTS = 5_000_000  # in one protocol; the latency of each is kept
WARM_UP_REQUESTS = 3  # of each kind
BATCH = 500
UNTIMED_TIMEOUT_S = 600
MAX_EMBEDDING_S = 3600
SPARE_TTL_S = 3600
SLOWEST_STORING_PER_S = 20  # what the lifetime of the memories allows for
# What a recall says while the server is still working through new memories.
_CATCHING_UP = ("not embedded yet", "were indexed")


@dataclass(frozen=True)
class Plan:
    """What a load test is to do."""

    endpoints: Mapping[str, Endpoint]  # by protocol; they are tested one after another
    namespace: str | None
    mix: Mix
    rate: float  # zero for a closed loop
    seconds: float
    connections: int
    memories: int  # to store first, and then to read in place of the namespace's own
    questions: Sequence[str]

    @property
    def writes(self) -> bool:
        """Whether the test stores anything."""
        return bool(self.memories) or "insert" in self.mix


@dataclass
class Outcome:
    """What a load test found."""

    timings: dict[tuple[str, str], Timing] = field(default_factory=dict)  # by protocol and kind
    erased: int = 0
    left_behind: str = ""  # what the user should know, if erasing failed


def connect(protocol: str, endpoint: Endpoint) -> LoreDriver:
    """Make a protocol's driver. Only the one that is used is imported."""
    if protocol == "grpc":
        from loredb_cli.loadtest.drivers.grpc import GrpcDriver

        return GrpcDriver(endpoint)
    if protocol == "http":
        from loredb_cli.loadtest.drivers.http import HttpDriver

        return HttpDriver(endpoint)
    from loredb_cli.loadtest.drivers.ndjson import NdjsonDriver

    return NdjsonDriver(endpoint)


class LoadTest:
    """Carries out a plan. Setting `stop` cuts it short, and `say` is told how far it has got."""

    def __init__(self, plan: Plan, stop: Event, say: Callable[[str], None]) -> None:
        self._plan = plan
        self._stop = stop
        self._say = say
        self._random = Random()
        self._outcome = Outcome()

    def run(self) -> Outcome:
        """Run the test, and erase what it wrote however it ends."""
        plan = self._plan
        for protocol, endpoint in plan.endpoints.items():
            _require_reachable(protocol, endpoint)
        # The calls that are not timed use the tested ports, as no other may be open.
        with ExitStack() as opened:
            drivers = [
                opened.enter_context(closing(connect(protocol, _patient(endpoint))))
                for protocol, endpoint in plan.endpoints.items()
            ]
            site = Site(drivers, plan.namespace, self._ttl_s(), reads_own=bool(plan.memories))
            if plan.writes:
                _require_erasable(site)
            try:
                self._store_memories(site)
                self._test_each_protocol(site)
            finally:
                if plan.writes:
                    self._erase(site)
        return self._outcome

    def _ttl_s(self) -> float:
        plan = self._plan
        sending_s = sum(plan.seconds + 2 * each.timeout_s for each in plan.endpoints.values())
        return plan.memories / SLOWEST_STORING_PER_S + sending_s + SPARE_TTL_S

    def _store_memories(self, site: Site) -> None:
        """Store the memories that the plan asks for, and wait until they are embedded."""
        memories = self._plan.memories
        if not memories:
            return
        self._say(f"Storing {counted(memories, 'memory', 'memories')}")
        for stored in range(0, memories, BATCH):
            if self._stop.is_set():
                return
            texts = [made_up_memory(self._random) for _ in range(min(BATCH, memories - stored))]
            site.call(site.insert(texts) | {"ids_only": True})

        probe = site.read("recall", query=made_up_memory(self._random))
        give_up = monotonic() + MAX_EMBEDDING_S
        while monotonic() < give_up:
            reasons = " ".join(site.call(probe).get("degraded_reasons", ()))
            if not any(phrase in reasons for phrase in _CATCHING_UP) or self._stop.wait(1):
                return

    def _test_each_protocol(self, site: Site) -> None:
        if self._stop.is_set():
            return
        plan = self._plan
        sample = site.sample()
        if not sample.ids and "get" in plan.mix:
            raise StartupError("there is no memory here to get: store some with --memories")
        if not sample.ids and plan.mix.keys() & {"recall", "search"}:
            self._say("There are no memories here, so reads will be quick; see --memories")
        traffic = Traffic(site, sample, plan.questions, self._random)
        for kind in plan.mix:  # this loads the index, and shows a refusal before the run
            for _ in range(WARM_UP_REQUESTS):
                site.call(traffic.request(kind))

        for protocol in plan.endpoints:
            if self._stop.is_set():
                return
            timings = self._test(protocol, traffic)
            for kind in plan.mix:
                if kind in timings:
                    self._outcome.timings[protocol, kind] = timings[kind]

    def _test(self, protocol: str, traffic: Traffic) -> dict[str, Timing]:
        plan = self._plan
        endpoint = plan.endpoints[protocol]
        connections = plan.connections
        count = MAX_REQUESTS
        limit_s = plan.seconds
        if plan.rate:
            # More could never be busy at once, and the server would close them as idle.
            connections = min(connections, ceil(plan.rate * endpoint.timeout_s))
            count = ceil(plan.rate * plan.seconds)
            limit_s += endpoint.timeout_s

        with ExitStack() as opened:
            drivers = [
                opened.enter_context(closing(connect(protocol, endpoint)))
                for _ in range(connections)
            ]
            for driver in drivers:  # so that no handshake is timed
                driver.send(driver.encode({"operation": "ping"}))

            def requests() -> Iterator[Prepared]:
                for kind in islice(draw_kinds(plan.mix, self._random), count):
                    request = traffic.request(kind)
                    yield Prepared(kind, request, drivers[0].encode(request))

            def note_if_degraded(timing: Timing, prepared: Prepared, reply: Any) -> None:
                if prepared.kind == "recall" and drivers[0].is_degraded(reply):
                    timing.degraded += 1

            self._say(f"Sending over {protocol} for {plan.seconds:g} s")
            timings = send_requests(
                drivers,
                requests(),
                note_if_degraded,
                rate=plan.rate,
                limit_s=limit_s,
                stop=self._stop,
            )
        if plan.rate and not self._stop.is_set():
            for timing in timings.values():  # the last request has its interval too
                timing.seconds = max(timing.seconds, count / plan.rate)
        return timings

    def _erase(self, site: Site) -> None:
        self._say("Erasing what the test wrote")
        try:
            self._outcome.erased = site.erase()
        except (RequestError, KeyboardInterrupt) as error:
            reason = str(error) or "interrupted"
            self._outcome.left_behind = (
                f"The test's memories could not be erased ({reason}). They have "
                f"the tag {site.tag} in the collection {COLLECTION}, and expire by themselves"
            )
            self._say(self._outcome.left_behind)


def _patient(endpoint: Endpoint) -> Endpoint:
    """Give the same endpoint, with time enough to erase many memories."""
    return Endpoint(
        endpoint.host,
        endpoint.port,
        token=endpoint.token,
        tls=endpoint.tls,
        timeout_s=UNTIMED_TIMEOUT_S,
    )


def _require_reachable(protocol: str, endpoint: Endpoint) -> None:
    try:
        with closing(connect(protocol, endpoint)) as driver:
            driver.send(driver.encode({"operation": "ping"}))
    except (RequestError, OSError) as error:
        how = f"{protocol} with TLS" if endpoint.tls else protocol
        place = f"{endpoint.host}, port {endpoint.port}"
        raise StartupError(f"cannot reach {place}, over {how}: {error}") from None


def _require_erasable(site: Site) -> None:
    try:
        site.check_may_erase()
    except RequestError as error:
        if error.code not in (Code.FORBIDDEN, Code.READ_ONLY):
            raise
        reason = f"the test could not erase what it would write ({error.message})"
        raise StartupError(f"{reason}: use --read-only, or another token") from None
