"""Giving an agent memories for its prompt, and hearing whether they helped."""

from loredb.internal.storage_pb2 import Mutation
from loredb.model import limits
from loredb.model.access import Caller
from loredb.model.errors import invalid
from loredb.v1.agent_pb2 import BriefingRequest, BriefingResponse, FeedbackRequest, FeedbackResponse
from loredb.v1.curation_pb2 import Tally
from loredb.v1.memory_pb2 import RecallRequest, RecallResponse
from loredb_query.api import validation
from loredb_query.api.group import RpcGroup
from loredb_query.notes.briefing import briefing
from loredb_query.records.usage import note_usage


class RecallRpcs(RpcGroup):
    """The RPCs in front of recall/, and of the briefing in notes/."""

    async def recall(self, request: RecallRequest, caller: Caller) -> RecallResponse:
        validation.check_filter(request.filter)
        validation.check_size("query", request.query, limits.MAX_QUERY_BYTES)
        if not request.query.strip():
            raise invalid("query", "is required, and must be text that is not empty")
        _check_list_lengths(request)
        validation.check_number("asked_at", request.asked_at, 0, limits.MAX_TIME)
        if request.unprompted and request.filter.notes:
            caller = caller.as_a_person()  # as for a briefing
        return await self.recaller.recall(request, caller)

    async def briefing(self, request: BriefingRequest, caller: Caller) -> BriefingResponse:
        _check_list_lengths(request)
        validation.check_number("as_of", request.as_of, 0, limits.MAX_TIME)
        # One person's habits would mislead another's agent, even an admin's.
        response = await briefing(self.storage, request, caller.as_a_person())
        if self.embedder.loader.failed:
            response.warnings.append(self.embedder.loader.status)
        return response

    async def feedback(self, request: FeedbackRequest, caller: Caller) -> FeedbackResponse:
        validation.require(request, "id", "helpful")
        record = (await self._write_one(Mutation(feedback=request), caller)).records[0]
        tally = Tally(helpful=1) if request.helpful else Tally(unhelpful=1)
        note_usage(self.storage, caller, record.namespace, tally)
        return FeedbackResponse(record=record)


def _check_list_lengths(request: RecallRequest | BriefingRequest) -> None:
    validation.check_count("namespaces", request.namespaces, limits.MAX_NAMESPACES)
    validation.check_count("exclude_ids", request.exclude_ids, limits.MAX_EXCLUDED)
