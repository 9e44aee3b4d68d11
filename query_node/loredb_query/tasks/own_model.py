"""The server's own model as the one that answers distilling's tasks."""

import asyncio
import logging
from functools import partial

import orjson

from loredb.model.access import Caller, Grant
from loredb.model.errors import Code, LoreError, refused
from loredb.model.limits import DISTIL_IDLE_MS, DISTIL_MAX_AGE_MS
from loredb.rpc.interfaces import StorageService
from loredb.v1.distil_pb2 import DistilNextRequest, DistilSubmitRequest, DistilSubmitResponse
from loredb_query.config import QueryConfig
from loredb_query.language.tokens import estimate_tokens
from loredb_query.models.account import Account
from loredb_query.models.llm import THINKING_TOKENS, LlmError, ask
from loredb_query.models.loader import in_background
from loredb_query.records.clock import now_ms
from loredb_query.tasks.queue import Tasks

SYSTEM_PROMPT = "You keep a software project's notes. Answer with one JSON object."
MAX_ANSWER_TOKENS = 2000 + THINKING_TOKENS
TIMEOUT_S = 180

log = logging.getLogger(__name__)


class OwnModel:
    """Takes tasks as any runner does, and answers them with `--llm`."""

    def __init__(self, config: QueryConfig, storage: StorageService, tasks: Tasks) -> None:
        self._config = config
        self._storage = storage
        self._tasks = tasks
        # Only a hint of where to look: the sessions wait in storage, whatever becomes of it.
        self._woken: set[tuple[str, str | None]] = set()  # with no user, for overviews
        self._has_work = asyncio.Event()

    def wake(self, namespace: str, user: str) -> None:
        """Say that one of this user's sessions has gone idle."""
        if self._config.distils:
            self._woken.add((namespace, user))
            self._has_work.set()

    def wake_for_overviews(self, namespace: str) -> None:
        """Say that a namespace's notes may have changed. No overview needs `--llm-private`."""
        if self._config.llm:
            self._woken.add((namespace, None))
            self._has_work.set()

    async def work(self) -> None:
        """Answer one user's or namespace's tasks, until one fails or the day's tokens are spent."""
        await self._has_work.wait()
        namespace, user = self._woken.pop()
        if not self._woken:
            self._has_work.clear()
        caller = Caller(user or "", grants=(Grant(namespace, writable=True),))
        request = DistilNextRequest(
            namespace=namespace,
            idle_ms=DISTIL_IDLE_MS,
            max_age_ms=DISTIL_MAX_AGE_MS,
            daily_tokens=max(self._config.llm_daily_tokens - MAX_ANSWER_TOKENS, 0),
        )
        next_task = self._tasks.overviews.next if user is None else self._tasks.next
        while True:
            given = await next_task(request, caller, self._account())
            if not given.task:
                return
            await self._account().set_aside(MAX_ANSWER_TOKENS)
            submission = DistilSubmitRequest(namespace=namespace, task=given.task)
            if not (await self._submit(submission, given.text, caller)).accepted:
                return

    async def answer(self, request: DistilSubmitRequest, caller: Caller) -> DistilSubmitResponse:
        """Answer a task that a user has taken."""
        if not self._config.distils:
            raise refused(Code.NOT_READY, "use_llm", "needs a server with --llm and --llm-private")
        text = await self._tasks.text_of(request.namespace, request.task, caller)
        max_cost = estimate_tokens(text) + MAX_ANSWER_TOKENS
        if not await self._account().set_aside(max_cost, self._config.llm_daily_tokens):
            request.failure = "the server's --llm-daily-tokens are spent"
            await self._tasks.submit(request, caller)
            raise LoreError(Code.RATE_LIMITED, request.failure)
        return await self._submit(request, text, caller)

    async def _submit(
        self, request: DistilSubmitRequest, text: str, caller: Caller
    ) -> DistilSubmitResponse:
        """Ask the model, and submit its answer or its failure."""
        request.runner = self._config.llm
        call = partial(ask, self._config, SYSTEM_PROMPT, text, MAX_ANSWER_TOKENS, TIMEOUT_S)
        account = self._account()  # the day's on which the tokens were set aside
        try:
            answer = await in_background(call)
        except LlmError as error:
            log.warning("the LLM did not answer a task: %s", error)
            request.failure = f"the server's model failed: {error}"
        else:
            request.answer = orjson.dumps(answer.content).decode()
            await account.give_back(answer.unused_tokens)
        return await self._tasks.submit(request, caller)

    def _account(self) -> Account:
        return Account(self._storage, None, now_ms())
