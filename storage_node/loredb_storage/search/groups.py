"""The memories of one index, grouped by their sessions or by their documents."""

import re
from collections import Counter

import numpy as np

from loredb.internal import storage_pb2 as st
from loredb.model.errors import invalid
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC
from loredb.v1.sessions_pb2 import SessionsRequest
from loredb_storage.index.arrays import Mask, Positions, view
from loredb_storage.index.index import Index
from loredb_storage.index.table import Table
from loredb_storage.search.streams import locators_of

DEFAULT_SESSIONS = 20
MAX_SESSIONS = 200
FIRST_NOTES = 3
_CURSOR = re.compile(r"(?P<first_time>-?[0-9]{1,16}):(?P<first_id>[0-9]{1,16})")
_HIGHEST = np.iinfo(np.int64).max


def sessions_in(
    index: Index, mask: Mask, request: SessionsRequest, user: str
) -> st.ScanSessionsResponse:
    """Describe a page of the sessions of the marked positions, the one that began last first."""
    table = index.table
    sessions = view(table.columns.session)
    response = st.ScanSessionsResponse()
    response.page.outside = int(np.count_nonzero(mask & (sessions == 0)))

    positions = np.flatnonzero(mask & (sessions > 0))
    # A session keeps these two as it goes on, so it keeps its place from page to page.
    first_times = _least_of_sessions(table, positions, view(table.columns.true_from))
    first_ids = _least_of_sessions(table, positions, view(table.columns.id))
    is_listed = first_ids < _HIGHEST
    if request.own:
        is_own = view(table.columns.owner) == table.summary.owners.get(user, -1)
        is_listed &= np.bincount(sessions[mask & is_own], minlength=len(is_listed)) > 0
    response.page.total = int(np.count_nonzero(is_listed))

    if request.cursor:
        time, first_id = _parse_cursor(request.cursor)
        is_listed &= (first_times < time) | ((first_times == time) & (first_ids < first_id))
    numbers = np.flatnonzero(is_listed)
    numbers = numbers[np.lexsort((-first_ids[numbers], -first_times[numbers]))]
    limit = min(request.limit or DEFAULT_SESSIONS, MAX_SESSIONS)
    if len(numbers) > limit:
        last = numbers[limit - 1]
        response.page.cursor = f"{first_times[last]}:{first_ids[last]}"

    names = list(table.summary.sessions)  # they were numbered in this order
    on_page = positions[np.isin(sessions[positions], numbers[:limit])]
    for number in numbers[:limit].tolist():
        _describe_session(index, names[number], on_page[sessions[on_page] == number], response)
    return response


def documents_in(
    index: Index, mask: Mask, request: st.ScanDocumentsRequest
) -> st.ScanDocumentsResponse:
    """List the documents of the marked positions, and the sections of the one that is asked for."""
    sections = Counter[str]()
    sources = {}
    # Someone may have edited a section's source. The one that most sections have comes last.
    for (name, source), count in Counter(index.documents.counts(mask)).most_common()[::-1]:
        sections[name] += count
        sources[name] = source
    response = st.ScanDocumentsResponse(capped=len(sources) > request.limit)
    for rank, name in enumerate(sorted(sources, key=lambda name: (sources[name], name))):
        if rank < request.limit or name == request.document:
            response.documents.add(name=name, source=sources[name], sections=sections[name])
    if request.document:
        in_order = index.documents.in_order(request.document, mask)
        response.locators.extend(locators_of(index, in_order))
    return response


def _least_of_sessions(table: Table, positions: Positions, column: Positions) -> Positions:
    """Give, by the number of each session, the least of a column's values at these positions."""
    least = np.full(len(table.summary.sessions), _HIGHEST)
    np.minimum.at(least, view(table.columns.session)[positions], column[positions])
    return least


def _parse_cursor(cursor: str) -> tuple[int, int]:
    parsed = _CURSOR.fullmatch(cursor)
    if not parsed:
        raise invalid("cursor", "must be the previous page's")
    return int(parsed["first_time"]), int(parsed["first_id"])


def _describe_session(
    index: Index, session_id: str, positions: Positions, into: st.ScanSessionsResponse
) -> None:
    """Add the session that has these positions."""
    columns = index.table.columns
    times = view(columns.true_from)[positions]
    positions = positions[np.lexsort((view(columns.id)[positions], times))]
    is_note = view(columns.note)[positions] > 0
    notes = positions[is_note]
    episodes = positions[~is_note & (view(columns.type)[positions] == MEMORY_TYPE_EPISODIC)]
    into.page.sessions.add(
        session_id=session_id,
        first_time=int(times.min()),
        last_time=int(times.max()),
        episodes=len(episodes),
        notes=len(notes),
        others=len(positions) - len(episodes) - len(notes),
    )
    opening = episodes[:1] if len(episodes) else positions[:1]
    into.locators.add(
        opening=locators_of(index, opening)[0], first_notes=locators_of(index, notes[:FIRST_NOTES])
    )
