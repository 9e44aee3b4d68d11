"""The stretch of time that a question names, in English or ISO 8601. Days are UTC's."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta

from loredb.model.limits import DAY_MS
from loredb_query.language.words import NUMBER_WORDS

Span = tuple[datetime, datetime]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNTS = {"a": 1} | {word: value for value, word in enumerate(NUMBER_WORDS) if value}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
_WITHIN = r"(?:in|during|of|since|last|early|late|mid|this)[ -]"
_UNIT = r"(?P<unit>day|week|month|year)s?"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
# The first that matches is used, so the most exact come first.
_PATTERNS = [
    re.compile(rf"\b{pattern}", re.IGNORECASE)
    for pattern in (
        r"(?P<year>(?:19|20)\d\d)-(?P<month>\d\d)(?:-(?P<day>\d\d))?(?![\d-])",
        rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
        rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
        rf"{_MONTH},? (?:of )?{_YEAR}",
        rf"{_WITHIN}{_MONTH}",
        rf"(?:in|during|of) {_YEAR}",
        rf"{_COUNT} {_UNIT} (?P<ago>ago)\b",
        rf"(?:last|past) {_COUNT} {_UNIT}\b",
        rf"(?P<which>last|this|past) {_UNIT}\b",
        rf"(?:last|on) (?P<weekday>{'|'.join(_WEEKDAYS)})\b",
        r"(?P<near>today|this morning|yesterday|last night)\b",
    )
]
_ANY_HINT = re.compile(r"\d|day|week|month|year|night|morning|" + "|".join(_MONTHS), re.IGNORECASE)


def date_of(time_ms: int) -> date:
    """Give the day in which a time falls, even one from before 1970."""
    return (_EPOCH + timedelta(milliseconds=time_ms)).date()


def named_span(question: str, now_ms: int) -> tuple[int, int] | None:
    """Give the span that a question names, from its first millisecond up to but without its end."""
    today = _EPOCH + timedelta(days=now_ms // DAY_MS)
    for fields in _matches(question):
        read_span = _absolute if "year" in fields or "month" in fields else _relative
        try:
            start, end = read_span(fields, today)
        except (ValueError, OverflowError):  # such as 31 February
            continue
        return round(start.timestamp() * 1000), round(end.timestamp() * 1000)
    return None


def _matches(question: str) -> Iterator[dict[str, str]]:
    """Give the named groups of each pattern that matches, the most exact first."""
    if not _ANY_HINT.search(question):  # most have none, and one search is quicker than eleven
        return
    for pattern in _PATTERNS:
        if match := pattern.search(question):
            yield {name: text.lower() for name, text in match.groupdict().items() if text}


def _absolute(fields: dict[str, str], today: datetime) -> Span:
    """Read a span that names its month or its year."""
    year = int(fields.get("year", today.year))
    if "month" not in fields:
        return today.replace(year, 1, 1), today.replace(year + 1, 1, 1)
    name = fields["month"]
    month = int(name) if name.isdecimal() else _MONTHS.index(name[:3]) + 1
    start = today.replace(year, month, int(fields.get("day", 1)))
    if "year" not in fields and start > today:  # memories are of the past
        start = start.replace(year - 1)
    end = start + timedelta(days=1) if "day" in fields else _next_month(start)
    return start, end


def _relative(fields: dict[str, str], today: datetime) -> Span:
    """Read a span that is counted back from today."""
    tomorrow = today + timedelta(days=1)
    if "unit" not in fields:
        back = timedelta(days=_days_back(fields, today))
        return today - back, tomorrow - back

    unit = fields["unit"]
    count = fields.get("count", "1")
    units = int(count) if count.isdecimal() else _COUNTS[count]
    back = timedelta(days=units * _UNIT_DAYS[unit])
    if "ago" in fields:
        slack = timedelta(days=_UNIT_DAYS[unit] // 2)
        return today - back - slack, tomorrow - back + slack
    if fields.get("which") == "this":
        return _start_of(unit, today), tomorrow
    if fields.get("which") == "last":
        end = _start_of(unit, today)
        return _start_of(unit, end - timedelta(days=1)), end
    return today - back, tomorrow


def _days_back(fields: dict[str, str], today: datetime) -> int:
    """Count the days since the one that is named. Today's own weekday means a week ago."""
    if "weekday" in fields:
        return (today.weekday() - _WEEKDAYS.index(fields["weekday"])) % 7 or 7
    return 1 if fields["near"] in ("yesterday", "last night") else 0


def _start_of(unit: str, day: datetime) -> datetime:
    """Give the first day of the day, week, month or year that a day is in."""
    match unit:
        case "week":
            return day - timedelta(days=day.weekday())
        case "month":
            return day.replace(day=1)
        case "year":
            return day.replace(month=1, day=1)
        case _:
            return day


def _next_month(first: datetime) -> datetime:
    return (first + timedelta(days=32)).replace(day=1)
