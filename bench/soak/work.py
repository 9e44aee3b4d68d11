"""The work of a soak: a few steps, each of which is repeated at its own pace."""

import secrets
import subprocess
import time
from collections.abc import Callable
from itertools import cycle

import grpc
import httpx

from bench.datasets.coding import coding_questions, coding_store
from bench.harness.deployment import LOREDB, Deployment, clean_environment
from loredb.v1.memory_pb2 import RecallRequest
from loredb.v1.memory_pb2_grpc import MemoryServiceStub
from loredb_client import Client

EXCHANGES_A_SESSION = 4
# Each period has a namespace, and old ones are purged, so that the data itself stays level.
PERIOD_S = 60
PERIODS_KEPT = 3

Step = Callable[[], None]


class Work:
    """The steps, for a server and its admin's token."""

    def __init__(self, server: Deployment, token: str) -> None:
        self._server = server
        self._token = token
        self._client = Client(port=server.port, token=token)
        self._started = time.monotonic()
        self._statements = cycle([memory["data"] for memory in coding_store().memories.values()])
        self._questions = cycle(coding_questions())

    def schedule(self) -> dict[Step, float]:
        """Give each step, with the seconds from one start of it to the next."""
        return {
            self.write: 0.4,
            self.capture: 2,
            self.read: 0.2,
            self.connect: 1,
            self.tidy: PERIOD_S,
        }

    def write(self) -> None:
        """Store a statement that expires and one that stays, and take a note through its life."""
        client = self._client
        namespace = self._namespace()
        expiring = client.remember(next(self._statements), namespace=namespace, ttl_ms=90_000)
        client.remember(next(self._statements), namespace=namespace)
        note = client.remember("A note", namespace=namespace, pinned=True)
        client.update(note.id, f"A note on #{expiring.id}", namespace=namespace)
        client.relate(note.id, expiring.id, "about", namespace=namespace)
        client.traverse(note.id, namespace=namespace)
        client.delete(note.id, namespace=namespace)

    def capture(self) -> None:
        """Capture a new session."""
        turns = []
        for _ in range(EXCHANGES_A_SESSION):
            for kind, texts in (("user", self._questions), ("assistant", self._statements)):
                turns.append({"id": secrets.token_hex(8), "kind": kind, "text": next(texts)})
        session = secrets.token_hex(8)
        self._client.call("capture", namespace=self._namespace(), session_id=session, turns=turns)

    def read(self) -> None:
        """Recall from this period and the last, and search the last."""
        question = next(self._questions)
        previous = self._namespace(periods_ago=1)
        self._client.recall(question, namespace=self._namespace(), namespaces=[previous])
        self._client.search(question, namespace=previous)

    def connect(self) -> None:
        """Open, use and close a connection by each protocol."""
        namespace = self._namespace()
        headers = {"authorization": f"Bearer {self._token}"}
        with grpc.insecure_channel(f"127.0.0.1:{self._server.grpc_port}") as channel:
            stub = MemoryServiceStub(channel)  # type: ignore[no-untyped-call]
            request = RecallRequest(namespace=namespace, query="deploy")
            stub.Recall(request, metadata=list(headers.items()))

        url = f"http://127.0.0.1:{self._server.http_port}"
        # There is no TLS, and without verify=False each client would load the certificates.
        with httpx.Client(base_url=url, headers=headers, verify=False, timeout=60) as http:
            http.get("/metrics").raise_for_status()
            http.post("/v1/briefing", json={"namespace": namespace}).raise_for_status()
            with http.stream("GET", "/v1/watch", params={"namespace": namespace}) as events:
                next(events.raise_for_status().iter_lines())

        with (
            Client(port=self._server.port, token=self._token, namespace=namespace) as client,
            client.lease("deploy", ttl_ms=60_000),
        ):
            client.changes(wait_ms=2000)

    def tidy(self) -> None:
        """Erase a memory, purge the oldest namespace, and take a backup."""
        previous = self._namespace(periods_ago=1)
        secret = self._client.remember("A secret", namespace=previous)
        self._client.call("erase", id=secret.id, namespace=previous)
        self._client.call("purge", namespace=self._namespace(PERIODS_KEPT))
        backup = [*LOREDB, "backup", str(self._server.folder / "backups"), "--keep=1"]
        access = {"LOREDB_PORT": str(self._server.port), "LOREDB_TOKEN": self._token}
        subprocess.run(backup, check=True, capture_output=True, env=clean_environment(access))

    def _namespace(self, periods_ago: int = 0) -> str:
        period = int(time.monotonic() - self._started) // PERIOD_S
        return f"soak/{period - periods_ago}"


def repeat(step: Step, every_s: float, until: float) -> int:
    """Run a step at its pace until a time on the monotonic clock. Print and count its failures."""
    failures = 0
    while (started := time.monotonic()) < until:
        try:
            step()
        except Exception as error:
            failures += 1
            print(f"{step.__name__}: {error!r}", flush=True)
        next_start = min(started + every_s, until)
        time.sleep(max(next_start - time.monotonic(), 0))
    return failures
