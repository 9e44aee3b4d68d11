"""The stretch of time that a question names, in English or ISO 8601. Days are UTC's."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta

Span = tuple[datetime, datetime]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_COUNTS = "a one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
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
    """From its first millisecond up to, but without, the second."""
    today = datetime.fromtimestamp(now_ms // 86_400_000 * 86_400, UTC)
    for fields in _matches(question):
        try:
            start, end = (_absolute if fields.keys() & {"year", "month"} else _relative)(
                fields, today
            )
        except (ValueError, OverflowError):  # such as 31 February
            continue
        return round(start.timestamp() * 1000), round(end.timestamp() * 1000)
    return None


def _matches(question: str) -> Iterator[dict[str, str]]:
    for pattern in _PATTERNS if _ANY_HINT.search(question) else ():
        if match := pattern.search(question):
            yield {name: text.lower() for name, text in match.groupdict().items() if text}


def _absolute(fields: dict[str, str], today: datetime) -> Span:
    year = int(fields.get("year", today.year))
    if "month" not in fields:
        return today.replace(year, 1, 1), today.replace(year + 1, 1, 1)
    name = fields["month"]
    month = int(name) if name.isdecimal() else _MONTHS.index(name[:3]) + 1
    start = today.replace(year, month, int(fields.get("day", 1)))
    if "year" not in fields and start > today:  # memories are of the past
        start = start.replace(year - 1)
    return start, start + timedelta(1) if "day" in fields else _next_month(start)


def _relative(fields: dict[str, str], today: datetime) -> Span:
    tomorrow = today + timedelta(1)
    if "unit" not in fields:
        back = int(fields.get("near") in ("yesterday", "last night"))
        if "weekday" in fields:
            back = (today.weekday() - _WEEKDAYS.index(fields["weekday"])) % 7 or 7
        return today - timedelta(back), tomorrow - timedelta(back)

    unit, count = fields["unit"], fields.get("count", "1")
    days = _UNIT_DAYS[unit] * (int(count) if count.isdecimal() else _COUNTS.index(count) or 1)
    if "ago" in fields:
        slack = timedelta(_UNIT_DAYS[unit] // 2)
        return today - timedelta(days) - slack, tomorrow - timedelta(days) + slack
    if fields.get("which") == "this":
        return _start_of(unit, today), tomorrow
    if fields.get("which") == "last":
        return _start_of(unit, _start_of(unit, today) - timedelta(1)), _start_of(unit, today)
    return today - timedelta(days), tomorrow


def _start_of(unit: str, day: datetime) -> datetime:
    starts = {"week": day - timedelta(day.weekday()), "month": day.replace(day=1)}
    return (starts | {"year": day.replace(month=1, day=1)}).get(unit, day)


def _next_month(first: datetime) -> datetime:
    return (first + timedelta(32)).replace(day=1)
