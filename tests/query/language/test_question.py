"""What is read from a question: its dates and its keywords."""

from datetime import UTC, datetime

import pytest

from loredb_query.language.dates import named_span
from loredb_query.language.question import read_question

WEDNESDAY = round(datetime(2026, 6, 10, 15, tzinfo=UTC).timestamp() * 1000)


@pytest.mark.parametrize(
    ("text", "span"),
    [
        ("on 2025-02-28", "2025-02-28 2025-03-01"),
        ("the 3rd of March, 2024", "2024-03-03 2024-03-04"),
        ("October 13,2023", "2023-10-13 2023-10-14"),
        ("on Dec. 24", "2025-12-24 2025-12-25"),
        ("December 2023", "2023-12-01 2024-01-01"),
        ("in May", "2026-05-01 2026-06-01"),
        ("during 2022", "2022-01-01 2023-01-01"),
        ("yesterday", "2026-06-09 2026-06-10"),
        ("last Wednesday", "2026-06-03 2026-06-04"),
        ("last week", "2026-06-01 2026-06-08"),
        ("this month", "2026-06-01 2026-06-11"),
        ("3 days ago", "2026-06-07 2026-06-08"),
        ("in the past two weeks", "2026-05-27 2026-06-11"),
        ("it may fail on port 2049, as in v2023.1", None),
        ("2026-13-45", None),
    ],
)
def test_dates(text, span):
    found = named_span(f"what happened {text}?", WEDNESDAY)
    days = found and " ".join(f"{datetime.fromtimestamp(t / 1000, UTC):%F}" for t in found)
    assert days == span


def test_stop_words_go_unless_they_are_part_of_a_name_or_all_there_is():
    assert read_question("What is in to-do/it.py?", 0).keywords.split() == ["to-do/it.py?"]
    assert read_question("to be", 0).keywords == "to be"
