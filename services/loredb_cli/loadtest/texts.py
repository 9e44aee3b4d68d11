"""The texts of a load test: the user's questions, or made-up questions and memories."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from random import Random

from loredb.model.errors import invalid
from loredb.model.limits import KIB, MAX_QUERY_BYTES
from loredb.runtime.files import read_setting_file

MEMORY_WORDS = 15
QUESTION_WORDS = 6

# Whole English words, as the time to embed a text depends on how many pieces it splits into.
_WORDS = """
    test build service team release server user change file error request review data branch client
    database deploy cache queue token script config schema index report customer order payment
    invoice account session version library package module function feature ticket meeting design
    backup restore migration cluster network storage memory disk thread worker timeout retry limit
    budget contract vendor support manager engineer morning weekly monthly staging production local
    remote public private secure stable legacy default manual automatic slow quick large small empty
    broken missing expired approved blocked shared needs uses runs fails sends reads writes checks
    prefers avoids keeps moves owns starts stops updates removes creates returns requires accepts
    search email calendar document picture mobile browser window button layout colour language
    currency shipping warehouse product price discount refund receipt address country office travel
    hiring training policy audit licence password certificate domain gateway proxy monitor alert
    dashboard metric incident outage rollback pipeline container image volume replica snapshot
""".split()  # noqa: SIM905 (a list of so many would take a page)
_ZIPF_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))


def made_up_memory(random: Random) -> str:
    """Make a memory's text, whose words are as unevenly common as a language's."""
    words = random.choices(_WORDS, cum_weights=_ZIPF_WEIGHTS, k=MEMORY_WORDS)
    return f"{' '.join(words).capitalize()}."


def questions_about(memories: Sequence[str], random: Random) -> Iterator[str]:
    """Make questions without end. Each is a few words in a row from a memory, if there is any."""
    beginnings = [text[: 4 * KIB] for text in memories]
    word_lists = [text.split() for text in beginnings if text.strip()]
    while True:
        words = random.choice(word_lists) if word_lists else made_up_memory(random).split()
        start = random.randint(0, max(len(words) - QUESTION_WORDS, 0))
        yield " ".join(words[start : start + QUESTION_WORDS])


def shuffled_for_ever(questions: Sequence[str], random: Random) -> Iterator[str]:
    """Give the questions without end. None comes again until all have come."""
    while True:
        yield from random.sample(questions, len(questions))


def read_questions(path: Path) -> list[str]:
    """Read a file that has a question on each line that is not blank."""
    lines = [line.strip() for line in read_setting_file(path, "--questions").split("\n")]
    for number, line in enumerate(lines, 1):
        if len(line.encode()) > MAX_QUERY_BYTES:
            raise invalid("--questions", f"line {number} is longer than {MAX_QUERY_BYTES} bytes")
    if not any(lines):
        raise invalid("--questions", f"{path} has no questions: put one on each line")
    return [line for line in lines if line]
