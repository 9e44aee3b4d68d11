"""Dates, however people and spreadsheets write them."""

import re
import warnings
from datetime import UTC, datetime, timedelta

from dateutil import parser

from loredb_transfer.files.json_values import LATEST_IN_SECONDS
from loredb_transfer.options import DateOrder

_NUMERIC_DATE = re.compile(r"(?<![\d/.:-])(\d{1,2})([/.-])(\d{1,2})\2\d{2,4}\b")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# A date that comes out the same with either default has its own day, month and year.
_DEFAULTS = (datetime(2001, 1, 1), datetime(2003, 3, 3))


def order_shown_by(value: object) -> DateOrder | None:
    """Give the order that a date must have, if one of its numbers is too large for a month."""
    numbers = _NUMERIC_DATE.search(str(value))
    if numbers and int(numbers[1]) > 12:
        return DateOrder.dmy
    if numbers and int(numbers[3]) > 12:
        return DateOrder.mdy
    return None


def parse_time(text: str, order: DateOrder | None) -> int:
    """Give Unix milliseconds. It is UTC unless it names a zone. ValueError says what is wrong."""
    try:
        return (_datetime(text, order) - _UNIX_EPOCH) // timedelta(milliseconds=1)
    except OverflowError:
        raise ValueError("that is not a date") from None


def _datetime(text: str, order: DateOrder | None) -> datetime:
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        return _SPREADSHEET_EPOCH + timedelta(days=float(text.replace(",", ".")))
    if re.fullmatch(r"\d{9,13}(\.\d+)?", text):
        if float(text) < LATEST_IN_SECONDS:
            return _UNIX_EPOCH + timedelta(seconds=float(text))
        return _UNIX_EPOCH + timedelta(milliseconds=float(text))
    is_day_first = _is_day_first(text, order)
    text = re.sub(r" ?(?:GMT|UTC)(?=[+-])", " ", text)  # dateutil would reverse the sign
    with warnings.catch_warnings(action="error"):
        try:
            times = {parser.parse(text, default=each, dayfirst=is_day_first) for each in _DEFAULTS}
        except (parser.ParserError, parser.UnknownTimezoneWarning):
            raise ValueError("that is not a date, or its zone is unknown") from None
    if len(times) > 1:
        raise ValueError("a date needs its day, month and year")
    (time,) = times
    return time.replace(tzinfo=time.tzinfo or UTC)


def _is_day_first(text: str, order: DateOrder | None) -> bool:
    numbers = _NUMERIC_DATE.search(text)
    if numbers is None:
        return False
    if known := order_shown_by(text) or order:
        return known is DateOrder.dmy
    if numbers[2] == "." or int(numbers[1]) == int(numbers[3]):
        return True
    raise ValueError("its day could be its month: pass --date-order dmy or mdy")
