"""One queue of tasks: each waiting session, and then each overview that is behind.

Both kinds go through the same calls, so whatever distils can write overviews too.
"""

from loredb.model.access import Caller
from loredb.model.errors import invalid
from loredb.runtime.worker import Worker
from loredb.v1 import distil_pb2 as api
from loredb_query.language.answers import task_named_in
from loredb_query.models.account import Account
from loredb_query.notes.distiller import Distiller
from loredb_query.wiki.writer import PREFIX, OverviewWriter


class Tasks:
    """Passes each call on to the distiller, or to the writer of overviews."""

    def __init__(self, distiller: Distiller, writer: OverviewWriter, worker: Worker) -> None:
        self._distiller = distiller
        self.overviews = writer
        self._worker = worker

    async def status(
        self, request: api.DistilStatusRequest, caller: Caller
    ) -> api.DistilStatusResponse:
        """Say how many sessions and overviews wait, and if asked, what they would cost."""
        response = await self._distiller.status(request, caller)
        if request.overviews:
            await self.overviews.add_status(request, caller, response)
        return response

    async def next(
        self, request: api.DistilNextRequest, caller: Caller, account: Account | None = None
    ) -> api.DistilNextResponse:
        """Lease a session that is due, or with none, an overview. By default the caller pays."""
        response = await self._distiller.next(request, caller, account)
        if response.task or response.capped or not request.overviews:
            return response
        return await self.overviews.next(request, caller, account)

    async def text_of(self, namespace: str, task_id: str, caller: Caller) -> str:
        """Write a task that is out again."""
        return await self._giver_of(task_id).text_of(namespace, task_id, caller)

    async def submit(
        self, request: api.DistilSubmitRequest, caller: Caller
    ) -> api.DistilSubmitResponse:
        """Take in a task's answer, or the word that its model failed to give one."""
        request.task = request.task or await self._worker.run(task_named_in, request.answer)
        if not request.task:
            raise invalid("answer", 'must be a JSON object with "task", as the task shows')
        return await self._giver_of(request.task).submit(request, caller)

    def _giver_of(self, task_id: str) -> Distiller | OverviewWriter:
        return self.overviews if task_id.startswith(PREFIX) else self._distiller
