"""Reading the wiki. Even an admin's has no private notes but their own."""

from loredb.model import limits
from loredb.model.access import Caller
from loredb.model.errors import invalid
from loredb.v1.curation_pb2 import WikiRequest, WikiResponse
from loredb.v1.wiki_pb2 import WikiPageRequest, WikiPageResponse
from loredb_query.api import validation
from loredb_query.api.group import RpcGroup


class WikiRpcs(RpcGroup):
    """The RPCs in front of wiki/."""

    async def wiki(self, request: WikiRequest, caller: Caller) -> WikiResponse:
        return await self.pages.whole(request, caller.as_a_person())

    async def wiki_page(self, request: WikiPageRequest, caller: Caller) -> WikiPageResponse:
        validation.check_namespace(request.namespace, caller)
        validation.check_number("as_of", request.as_of, 0, limits.MAX_TIME)
        validation.check_size("area", request.area, limits.MAX_SOURCE_BYTES)
        validation.check_size("document", request.document, limits.MAX_SOURCE_BYTES)
        if request.area and request.document:
            raise invalid("area", "cannot go with a document")
        return await self.pages.page(request, caller.as_a_person())
