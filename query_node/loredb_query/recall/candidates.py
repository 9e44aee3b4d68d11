"""What a recall asks storage to search for."""

from loredb.internal.storage_pb2 import WEIGHTING_RECALL, CandidatesRequest
from loredb.model.access import namespace_of
from loredb.model.limits import DAY_MS
from loredb.v1.memory_pb2 import RecallRequest
from loredb_query.language.question import Question
from loredb_query.recall.stages.dates import DAYS_AFTER

CANDIDATES_PER_STREAM = 50  # by words, and as many by meaning
BM25_B = 0.4  # a longer memory usually says more, so length is held against it only lightly


def search_by_words(request: RecallRequest, question: Question, wanted: int) -> CandidatesRequest:
    """Say where storage is to look, and for which words. At least `wanted` come of each stream."""
    search = CandidatesRequest(
        filter=request.filter,
        bm25_b=BM25_B,
        limit=max(CANDIDATES_PER_STREAM, wanted),
        weighting=WEIGHTING_RECALL,
    )
    if RecallRequest.STAGE_WORDS not in request.without:
        search.text = question.keywords
    context = search.context
    context.current_only = not request.filter.HasField("valid_at")
    namespace = namespace_of(request)
    if namespace is not None:
        context.namespaces.append(namespace)
    context.namespaces.extend(request.namespaces)
    return search


def add_surroundings(search: CandidatesRequest, request: RecallRequest, question: Question) -> None:
    """Ask also for what the stages that are on need to know."""
    without = set(request.without)
    context = search.context
    context.turns = not without >= {RecallRequest.STAGE_NEIGHBOURS, RecallRequest.STAGE_ENDING}
    if RecallRequest.STAGE_GRAPH not in without:
        context.names = question.keywords
    if RecallRequest.STAGE_SPEAKER not in without:
        context.speakers = question.text
    if RecallRequest.STAGE_DATES not in without and question.span:
        start, end = question.span
        context.span_start = start
        context.span_end = end + DAYS_AFTER * DAY_MS // 2
