"""Looking back at sessions: what each holds, and what it was shown."""

from loredb.model import limits
from loredb.model.access import Caller
from loredb.rpc.messages import optional
from loredb.v1 import sessions_pb2 as api
from loredb_query.api import validation
from loredb_query.api.group import RpcGroup
from loredb_query.notes.shown import injections_of, shown_to
from loredb_query.records.reader import Reader

MAX_TEXT_CHARS = 1000


class SessionRpcs(RpcGroup):
    """The RPCs about past sessions. Each works in one namespace.

    Even an admin is given nothing that is private to someone else.
    """

    async def sessions(self, request: api.SessionsRequest, caller: Caller) -> api.SessionsResponse:
        validation.check_namespace(request.namespace, caller)
        validation.check_label("session_id", request.session_id)
        validation.check_number("as_of", request.as_of, 0, limits.MAX_TIME)
        if not request.HasField("namespace"):
            request.namespace = ""  # the default one, and not every shard
        reader = Reader(self.storage, request.namespace, caller.as_a_person())
        as_of = optional(request, "as_of")
        found = await self.storage.scan_sessions(request, reader.caller)
        for session, locators in zip(found.page.sessions, found.locators, strict=True):
            for opening in await reader.at([locators.opening], as_of):
                session.opening.CopyFrom(opening)
            session.first_notes.extend(await reader.at(locators.first_notes, as_of))
            for record in (session.opening, *session.first_notes):
                record.data = record.data[:MAX_TEXT_CHARS]
            injections = await injections_of(reader, session.session_id)
            session.shown_memories = len({each.id for one in injections for each in one.memories})
            session.shown_tokens = sum(injection.tokens for injection in injections)
        return found.page

    async def shown(self, request: api.ShownRequest, caller: Caller) -> api.ShownResponse:
        validation.check_namespace(request.namespace, caller)
        validation.require_text("session_id", request.session_id)
        validation.check_label("session_id", request.session_id)
        reader = Reader(self.storage, request.namespace, caller.as_a_person())
        return await shown_to(reader, request.session_id)
