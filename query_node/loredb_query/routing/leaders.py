"""Calling whichever node leads a shard now."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from time import monotonic
from typing import Any

from loredb.cluster.topology import Node, Topology
from loredb.model.access import Caller
from loredb.model.errors import NOT_BEGUN, Code, LoreError
from loredb.rpc.interfaces import Dial
from loredb.rpc.messages import altered
from loredb.rpc.methods import STORAGE
from loredb.runtime.tasks import Interruptions

PATIENCE_S, RETRY_S = 2.0, 0.05  # enough for a switchover; a failover is reported
BRIEF_S = 0.3
SUSPECT_S = 5.0  # about as long as a dead leader keeps its lease


class Leaders:
    def __init__(self, topology: Topology, dial: Dial) -> None:
        self._topology, self._dial = topology, dial
        self._called: dict[int, Node | None] = {}
        self._calls: dict[int, Interruptions] = defaultdict(Interruptions)
        self._failed_at: dict[int, float] = {}
        topology.on_change.append(self._abandon_the_deposed)

    def led(self) -> list[int]:
        """List the shards that have a leader, with any that has lately failed to answer last."""
        numbers = [number for number in self._topology.founded if self._topology[number].leader]
        return sorted(numbers, key=self._is_suspect)

    def any_shard(self) -> int:
        """Choose a shard for a call that all would answer alike."""
        return next(iter(self.led()), 0)

    async def call_briefly(self, number: int, name: str, request: Any, caller: Caller) -> Any:
        """Call a shard once, for a caller that has others to turn to. None is no answer."""
        try:
            async with asyncio.timeout(BRIEF_S):
                answer = await self._call_once(number, name, request, caller)
        except (LoreError, TimeoutError) as error:
            if isinstance(error, LoreError) and error.code is not Code.UNAVAILABLE:
                raise
            self._failed_at[number] = monotonic()
            return None
        self._failed_at.pop(number, None)
        return answer

    def _is_suspect(self, number: int) -> bool:
        return monotonic() - self._failed_at.get(number, -SUSPECT_S) < SUSPECT_S

    async def call(self, number: int, name: str, request: Any, caller: Caller) -> Any:
        repeatable = STORAGE[name].storage.retried_on_failover or bool(
            getattr(request, "idempotency_key", "")
        )
        give_up = None
        while True:
            try:
                return await self._call_once(number, name, request, caller)
            except LoreError as error:
                if error.code is Code.UNAVAILABLE:
                    self._failed_at[number] = monotonic()
                give_up = give_up or monotonic() + PATIENCE_S
                may_retry = error.code is Code.UNAVAILABLE and (
                    repeatable or error.field == NOT_BEGUN
                )
                if not may_retry or monotonic() > give_up:
                    raise (
                        LoreError(error.code, error.message) if error.field == NOT_BEGUN else error
                    ) from None
            await asyncio.sleep(RETRY_S)

    async def call_each(
        self, name: str, requests: Mapping[int, Any], caller: Caller, tolerant: bool = False
    ) -> dict[int, Any]:
        """With `tolerant`, the answers of those that could be reached, if any could."""

        async def ask(number: int, request: Any) -> Any:
            if tolerant and self._topology[number].leader is None:
                return await self._call_once(number, name, request, caller)  # without waiting
            answer = await self.call(number, name, request, caller)
            while name == "audit" and answer.cursor and not answer.events:  # it is merged by time
                answer = await self.call(
                    number, name, altered(request, cursor=answer.cursor), caller
                )
            return answer

        results = await asyncio.gather(
            *(ask(*each) for each in requests.items()), return_exceptions=True
        )
        answers = {
            n: r for n, r in zip(requests, results, strict=True) if not isinstance(r, BaseException)
        }
        for error in (result for result in results if isinstance(result, BaseException)):
            if not (tolerant and answers and getattr(error, "code", None) is Code.UNAVAILABLE):
                raise error
        return answers

    async def call_for_first(
        self, name: str, requests: Mapping[int, Any], caller: Caller
    ) -> tuple[int, Any]:
        """For calls that wait: the first shard to answer, and its answer."""
        calls = {asyncio.create_task(self.call(n, name, r, caller)): n for n, r in requests.items()}
        try:
            done = (await asyncio.wait(calls, return_when=asyncio.FIRST_COMPLETED))[0].pop()
            return calls[done], done.result()
        finally:
            for call in calls:
                call.cancel()
            await asyncio.gather(*calls, return_exceptions=True)

    async def _call_once(self, number: int, name: str, request: Any, caller: Caller) -> Any:
        shard = self._topology[number]
        if shard.leader is None:
            raise LoreError(
                Code.UNAVAILABLE, self._topology.complaint or shard.why_leaderless, NOT_BEGUN
            )
        self._called[number] = shard.leader
        try:
            async with self._calls[number].wait():
                return await getattr(await self._dial(shard.leader.address), name)(request, caller)
        except TimeoutError:
            raise LoreError(Code.UNAVAILABLE, f"shard {number} has lost its leader") from None

    def _abandon_the_deposed(self) -> None:
        """One that is paused or cut off would keep its callers waiting."""
        for number, leader in self._called.items():
            now = self._topology[number]
            if leader and now.leader != leader and leader.id not in now.nodes:
                self._called[number] = None
                self._calls[number].interrupt()
