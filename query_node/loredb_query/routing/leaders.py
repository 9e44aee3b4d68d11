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

PATIENCE_S = 2.0  # enough for a switchover; a failover is reported
RETRY_S = 0.05
BRIEF_S = 0.3
SUSPECT_S = 5.0  # about as long as a dead leader keeps its lease


class Leaders:
    """Calls storage's RPCs by a shard's number and the RPC's name."""

    def __init__(self, topology: Topology, dial: Dial) -> None:
        self._topology = topology
        self._dial = dial
        # These are all by shard.
        self._last_called: dict[int, Node] = {}
        self._under_way: dict[int, Interruptions] = defaultdict(Interruptions)
        self._failed_at: dict[int, float] = {}
        topology.on_change.append(self._abandon_the_deposed)

    def led(self) -> list[int]:
        """List the shards that have a leader, with any that has lately failed to answer last."""
        numbers = [number for number in self._topology.founded if self._topology[number].leader]
        return sorted(numbers, key=self._is_suspect)

    def any_shard(self) -> int:
        """Choose a shard for a call that all would answer alike."""
        return next(iter(self.led()), 0)

    async def call(self, number: int, name: str, request: Any, caller: Caller) -> Any:
        """Call a shard, and while it is unavailable, try again for a moment if that is safe."""
        has_key = bool(getattr(request, "idempotency_key", ""))
        is_repeatable = STORAGE[name].storage.retried_on_failover or has_key
        give_up = None
        while True:
            try:
                return await self._call_once(number, name, request, caller)
            except LoreError as error:
                is_not_begun = error.field == NOT_BEGUN
                may_retry = False
                if error.code is Code.UNAVAILABLE:
                    self._failed_at[number] = monotonic()
                    give_up = give_up or monotonic() + PATIENCE_S
                    may_retry = (is_repeatable or is_not_begun) and monotonic() <= give_up
                if not may_retry:
                    if is_not_begun:  # the mark is for this loop, and names no field of the request
                        raise LoreError(error.code, error.message) from None
                    raise
            await asyncio.sleep(RETRY_S)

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

    async def call_each(
        self, name: str, requests: Mapping[int, Any], caller: Caller, *, tolerant: bool = False
    ) -> dict[int, Any]:
        """Send each shard its request at once, and give the answers by shard.

        With `tolerant`, shards that are unavailable are left out, unless all of them are.
        """

        async def call_one(number: int, request: Any) -> Any:
            if tolerant and self._topology[number].leader is None:
                return await self._call_once(number, name, request, caller)  # without waiting
            answer = await self.call(number, name, request, caller)
            # Audit trails are merged by time, and an empty page has none.
            while name == "audit" and answer.cursor and not answer.events:
                next_page = altered(request, cursor=answer.cursor)
                answer = await self.call(number, name, next_page, caller)
            return answer

        calls = [call_one(number, request) for number, request in requests.items()]
        results = await asyncio.gather(*calls, return_exceptions=True)
        answers = {}
        errors = []
        for number, result in zip(requests, results, strict=True):
            if isinstance(result, BaseException):
                errors.append(result)
            else:
                answers[number] = result
        for error in errors:
            is_unavailable = isinstance(error, LoreError) and error.code is Code.UNAVAILABLE
            if not (tolerant and answers and is_unavailable):
                raise error
        return answers

    async def call_for_first(
        self, name: str, requests: Mapping[int, Any], caller: Caller
    ) -> tuple[int, Any]:
        """Make calls that wait, and give the first shard to answer, with its answer."""
        shard_of_call = {
            asyncio.create_task(self.call(number, name, request, caller)): number
            for number, request in requests.items()
        }
        try:
            done, _ = await asyncio.wait(shard_of_call, return_when=asyncio.FIRST_COMPLETED)
            first = done.pop()
            return shard_of_call[first], first.result()
        finally:
            for call in shard_of_call:
                call.cancel()
            await asyncio.gather(*shard_of_call, return_exceptions=True)

    async def _call_once(self, number: int, name: str, request: Any, caller: Caller) -> Any:
        shard = self._topology[number]
        if shard.leader is None:
            reason = self._topology.complaint or shard.why_leaderless
            raise LoreError(Code.UNAVAILABLE, reason, NOT_BEGUN)
        self._last_called[number] = shard.leader
        try:
            async with self._under_way[number].wait():
                storage = await self._dial(shard.leader.address)
                return await getattr(storage, name)(request, caller)
        except TimeoutError:
            raise LoreError(Code.UNAVAILABLE, f"shard {number} has lost its leader") from None

    def _is_suspect(self, number: int) -> bool:
        return monotonic() - self._failed_at.get(number, -SUSPECT_S) < SUSPECT_S

    def _abandon_the_deposed(self) -> None:
        """End the calls to leaders that are gone. A paused or cut-off one would never answer."""
        for number, leader in list(self._last_called.items()):
            shard = self._topology[number]
            if shard.leader != leader and leader.id not in shard.nodes:
                del self._last_called[number]
                self._under_way[number].interrupt()
