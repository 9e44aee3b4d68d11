"""Capturing sessions, and distilling them into notes."""

from loredb.model import limits
from loredb.model.access import Caller
from loredb.model.errors import invalid
from loredb.v1 import distil_pb2 as distil
from loredb.v1.agent_pb2 import CaptureRequest, CaptureResponse, Injection, Turn
from loredb_query.api import validation
from loredb_query.api.group import RpcGroup
from loredb_query.notes.shown import record_injections
from loredb_query.records.reader import Reader

MAX_HASH_BYTES = 64  # of a cited file


class NoteRpcs(RpcGroup):
    """The RPCs in front of notes/. Even an admin distils only their own sessions."""

    async def capture(self, request: CaptureRequest, caller: Caller) -> CaptureResponse:
        _check_capture(request, caller)
        response = await self.capturer.capture(request, caller)
        # Only a session that has memories gets a record, so that quotas bound these too.
        if request.injections and response.ids and not request.dry_run:
            reader = Reader(self.storage, request.namespace, caller)
            await record_injections(reader, request.session_id, request.injections)
        return response

    async def distil_status(
        self, request: distil.DistilStatusRequest, caller: Caller
    ) -> distil.DistilStatusResponse:
        validation.check_namespace(request.namespace, caller)
        return await self.tasks.status(request, caller.as_a_person())

    async def distil_next(
        self, request: distil.DistilNextRequest, caller: Caller
    ) -> distil.DistilNextResponse:
        validation.check_namespace(request.namespace, caller)
        validation.check_size("instructions", request.instructions, limits.MAX_QUERY_BYTES)
        return await self.tasks.next(request, caller.as_a_person())

    async def distil_submit(
        self, request: distil.DistilSubmitRequest, caller: Caller
    ) -> distil.DistilSubmitResponse:
        _check_submission(request, caller)
        if request.use_llm:
            return await self.own_model.answer(request, caller.as_a_person())
        return await self.tasks.submit(request, caller.as_a_person())


def _check_capture(request: CaptureRequest, caller: Caller) -> None:
    validation.require_text("session_id", request.session_id)
    validation.check_label("session_id", request.session_id)
    validation.check_namespace(request.namespace, caller)
    validation.check_label("personal_namespace", request.personal_namespace, limits.MAX_NAME_BYTES)
    validation.check_visibility("visibility", request.visibility)
    _check_citations(request)
    validation.check_count("undone", request.undone, limits.MAX_TURNS)
    for turn_id in request.undone:
        validation.check_label("undone", turn_id, limits.MAX_SESSION_BYTES)
    for field, turns in (("turns", request.turns), ("earlier", request.earlier)):
        validation.check_count(field, turns, limits.MAX_TURNS)
        for position, turn in enumerate(turns):
            _check_turn(f"{field}[{position}]", turn)
    validation.check_count("injections", request.injections, limits.MAX_INJECTIONS)
    for position, injection in enumerate(request.injections):
        _check_injection(f"injections[{position}]", injection)


def _check_injection(field: str, injection: Injection) -> None:
    validation.check_time(f"{field}.time", injection.time)
    validation.check_label(f"{field}.occasion", injection.occasion, limits.MAX_KIND_BYTES)
    validation.check_number(f"{field}.tokens", injection.tokens, 0, limits.MAX_BUDGET_TOKENS)
    validation.check_count(f"{field}.memories", injection.memories, limits.MAX_INJECTED)
    for version in injection.memories:
        validation.check_time(f"{field}.memories", version.updated)


def _check_turn(field: str, turn: Turn) -> None:
    if not (turn.id and 0 < turn.kind <= Turn.KIND_REFUSAL):
        kinds = "user, assistant, command, edit, plan, answer or refusal"
        raise invalid(field, f"needs an id, and a kind: {kinds}")
    validation.check_label(f"{field}.id", turn.id, limits.MAX_SESSION_BYTES)
    validation.check_size(f"{field}.text", turn.text, limits.MAX_TURN_BYTES)
    validation.check_size(f"{field}.about", turn.about, limits.MAX_TURN_BYTES)
    validation.check_time(f"{field}.time", turn.time)


def _check_submission(request: distil.DistilSubmitRequest, caller: Caller) -> None:
    validation.check_namespace(request.namespace, caller)
    given = [bool(request.answer.strip()), bool(request.failure), request.use_llm]
    if given.count(True) != 1:
        raise invalid("answer", "is required, or else one of failure and use_llm")
    validation.check_label("task", request.task, limits.MAX_NAME_BYTES)
    validation.check_label("runner", request.runner, limits.MAX_NAME_BYTES)
    validation.check_size("answer", request.answer, limits.MAX_TURN_BYTES)
    validation.check_size("failure", request.failure, limits.KIB)
    validation.check_visibility("visibility", request.visibility)
    _check_citations(request)


def _check_citations(request: CaptureRequest | distil.DistilSubmitRequest) -> None:
    validation.check_count("files", request.files, limits.MAX_CITED)
    files = [file.path + file.hash for file in request.files]
    for text in (request.commit, request.branch, *files):
        validation.check_size("files", text, limits.MAX_SOURCE_BYTES + MAX_HASH_BYTES)
