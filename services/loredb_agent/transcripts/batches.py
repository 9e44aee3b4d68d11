"""Gathering a session's turns into capture requests.

In the cursor, `begun` is the id of the first turn that had a subject, and `failures` holds the
latest commands that failed. Those commands are the only text that a cursor keeps.
"""

import re
from collections.abc import Iterable, Iterator

from loredb.model.limits import MAX_TURNS
from loredb_agent import Json
from loredb_agent.git.checkout import Checkout
from loredb_agent.transcripts.turns import Step

BATCH_TURNS = 150
BATCH_CHARS = 200_000
KEPT_FAILURES = 8
_SMALL_TALK = frozenset(
    """again ahead all and are can carry check continue cool fine fix for good great hello help hey
    hmm how image let lgtm look looks nice nope now okay please proceed right sorry sounds start
    stop sure thank thanks that the there this try wait what yeah yep yes you""".split()  # noqa: SIM905
)


def batches(steps: Iterable[Step], cursor: Json) -> Iterator[Json]:
    """Give the `turns`, `earlier` and `undone` of each request.

    A turn that is taken back before it has been sent is not sent at all.
    """
    # Release 0.1.0 kept the latest turns themselves.
    _remember(cursor.pop("earlier", []), cursor)
    turns: list[Json] = []
    undone: list[str] = []
    size = 0
    for step in steps:
        if step.undone:
            turns = [turn for turn in turns if turn["id"] not in step.undone]
            undone += step.undone
        turns += step.turns
        size += sum(len(turn["text"]) + len(turn.get("about", "")) for turn in step.turns)
        if len(turns) >= BATCH_TURNS or size >= BATCH_CHARS:
            yield from _requests(turns, undone, cursor)
            turns = []
            undone = []
            size = 0
    yield from _requests(turns, undone, cursor)


def cited_by(batch: Json, checkout: Checkout) -> Json:
    """Give the `files`, `commit` and `branch` of a capture request."""
    return checkout.request_fields(turn["text"] for turn in batch["turns"])


def _requests(turns: list[Json], undone: list[str], cursor: Json) -> Iterator[Json]:
    """Split turns among requests of at most MAX_TURNS each."""
    if cursor.get("begun") in undone:
        del cursor["begun"]
    for start in range(0, max(len(turns), len(undone)), MAX_TURNS):
        part = slice(start, start + MAX_TURNS)
        earlier = _earlier(cursor)
        _remember(turns[part], cursor)
        yield {"turns": turns[part], "earlier": earlier, "undone": undone[part]}


def _earlier(cursor: Json) -> list[Json]:
    """Give the earlier turns that the server needs in order to judge the next ones.

    There are none until the session has begun, so the server then looks for its opening.
    """
    if "begun" not in cursor:
        return []
    return [{"id": cursor["begun"], "kind": "user"}, *cursor.get("failures", [])]


def _remember(turns: list[Json], cursor: Json) -> None:
    """Keep in the cursor what later requests must say of these turns."""
    for turn in turns:
        if turn["kind"] == "command":
            cursor["failures"] = _failures_after(turn, cursor.get("failures", []))
        elif turn["kind"] in ("user", "plan") and "begun" not in cursor and _has_subject(turn):
            cursor["begun"] = turn["id"]


def _has_subject(turn: Json) -> bool:
    """Tell whether a turn has a word that is more than small talk."""
    words = re.findall(r"[^\W\d]{3,}", turn["text"][:2000].lower())
    return not _SMALL_TALK.issuperset(words)


def _failures_after(command: Json, failures: list[Json]) -> list[Json]:
    """Add a command that failed, or drop the failures that a command which passed has mended."""
    if not command.get("failed"):
        return [each for each in failures if not _is_variant(command["text"], each["text"])]
    others = [each for each in failures if each["text"] != command["text"]]
    return [*others, command][-KEPT_FAILURES:]


def _is_variant(command: str, other: str) -> bool:
    """Tell whether two commands share half of their words, which is the server's test too."""
    words = set(command.split())
    others = set(other.split())
    return 2 * len(words & others) >= len(words | others)
