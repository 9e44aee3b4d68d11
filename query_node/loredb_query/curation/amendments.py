"""Linking a fact that calls itself an amendment to the earlier ones on its subject."""

import re
from collections.abc import Sequence

from loredb import AMENDS
from loredb.access import Caller
from loredb.v1.memory_pb2 import RecallRequest, RelateRequest
from loredb.v1.record_pb2 import MEMORY_TYPE_SEMANTIC, Filter, Memory
from loredb_query.recall.recall import Recaller

AMENDED, DEADLINE_MS = 3, 200
# Long texts and those not yet embedded get a low relevance, so shared words count too.
MIN_RELEVANCE, MIN_COVERAGE = 0.3, 0.15
_AMENDS = re.compile(
    r"\b(?:amend(?:s|ed|ing|ment)|supersed\w+|change of (?:plan|policy)|changed our minds?"
    r"|(?:revis|updat|chang|revers)(?:ed|ing) (?:the |our )?(?:\w+ )?(?:rule|policy|decision)"
    r"|(?:old|earlier|previous) (?:[\w-]+ )?(?:rule|policy|decision))\b",
    re.IGNORECASE,
)


async def amendment_links(
    recaller: Recaller, facts: Sequence[Memory], caller: Caller
) -> list[RelateRequest]:
    """`facts` are new, and of one session. The last that amends speaks for them all."""
    if not (amending := [fact for fact in facts if _AMENDS.search(fact.data)]):
        return []
    fact = amending[-1]
    ask = RecallRequest(
        namespace=fact.namespace,
        query=" ".join(each.data for each in amending[-2:]),
        filter=Filter(type=MEMORY_TYPE_SEMANTIC, end_time=fact.created - 1),
        track_usage=False,
        explain=True,
        deadline_ms=DEADLINE_MS,
    )
    earlier = [
        record
        for record in (await recaller.recall(ask, caller)).records
        if record.session_id != fact.session_id
        and (
            record.relevance >= MIN_RELEVANCE or record.explain.evidence["coverage"] >= MIN_COVERAGE
        )
    ]
    return [
        RelateRequest(from_id=fact.id, to_id=each.id, kind=AMENDS) for each in earlier[:AMENDED]
    ]
