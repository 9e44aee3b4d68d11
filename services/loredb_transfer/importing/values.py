"""A row's cells as a memory's fields, however people spell their headers, dates and numbers."""

import re
import warnings
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

import orjson
from dateutil import parser

from loredb_client.results import Json

DateOrder = Literal["dmy", "mdy"]

TEXT_COLUMNS = ("text", "data", "content")
_ALIASES = {
    **dict.fromkeys(TEXT_COLUMNS, "data"),
    **dict.fromkeys(("tags", "tag", "labels"), "tags"),
    **dict.fromkeys(
        ("occurredat", "date", "time", "datetime", "timestamp", "when", "created", "createdat"),
        "occurred_at",
    ),
    **{
        name.replace("_", ""): name
        for name in (
            "type",
            "importance",
            "confidence",
            "source",
            "key",
            "session_id",
            "visibility",
            "collection",
            "ended_at",
            "metadata",
            "embedding",
            "embeddings",
        )
    },
}
_NUMERIC_DATE = re.compile(r"(?<![\d/.:-])(\d{1,2})([/.-])(\d{1,2})\2\d{2,4}\b")
_ESCAPED_FORMULA = re.compile(r"'(?='*\s*[=+\-@\t\r])")
_SPREADSHEET_EPOCH, _EPOCH = datetime(1899, 12, 30, tzinfo=UTC), datetime(1970, 1, 1, tzinfo=UTC)


def field_of(header: str) -> str | None:
    return _ALIASES.get(re.sub(r"[\W_]", "", re.sub(r"\([^()]*\)", "", header)).lower())


def order_shown_by(value: object) -> DateOrder | None:
    numbers = _NUMERIC_DATE.search(str(value).strip())
    return (
        None
        if not numbers
        else "dmy"
        if int(numbers[1]) > 12
        else "mdy"
        if int(numbers[3]) > 12
        else None
    )


def content_of(row: Json, order: DateOrder | None, from_csv: bool) -> Json:
    """Raises ValueError. Columns that are not fields go into `metadata`."""
    content: Json = {}
    extra: Json = {}
    for header, value in row.items():
        if isinstance(value, str):
            value = value.strip()
            value = value[1:] if from_csv and _ESCAPED_FORMULA.match(value) else value
        if value in (None, "", []):
            continue
        if (name := field_of(header)) is None or name in content:
            extra[header.strip()] = value
            continue
        try:
            content[name] = _converted(name, value, order)
        except (ValueError, TypeError, OverflowError) as error:
            raise ValueError(f"{header.strip()} is {str(value)[:40]!r}: {error}") from None
    if "data" not in content:
        raise ValueError(f"it has no {', '.join(TEXT_COLUMNS[:-1])} or {TEXT_COLUMNS[-1]}")
    return (
        {"type": "semantic"} | content | {"metadata": extra | content.get("metadata", {}) or None}
    )


def _converted(name: str, value: Any, order: DateOrder | None) -> Any:
    is_text = isinstance(value, str)
    match name:
        case "occurred_at" | "ended_at":
            return (_time(str(value), order) - _EPOCH) // timedelta(milliseconds=1)
        case "importance" | "confidence":
            number = re.fullmatch(
                r"((?:\d*\.)?\d+(?:e-?\d+)?) ?(%?)", str(value).replace(",", "."), re.I
            )
            if not (number and (share := float(number[1]) / (100 if number[2] else 1)) <= 1):
                raise ValueError("it must be a number from 0 to 1")
            return share
        case "tags":
            tags = (
                value
                if not is_text
                else orjson.loads(value)
                if value[0] == "["
                else re.split("[,;|]", value)
            )
            return [tag for tag in (str(each).strip() for each in tags) if tag]
        case "metadata":
            return dict(orjson.loads(value) if is_text else value)
        case "embedding" | "embeddings":
            return orjson.loads(value) if is_text else value
    if isinstance(value, dict | list):
        raise ValueError("it must be text")
    return str(value).lower() if name in ("type", "visibility") else str(value)


def _time(text: str, order: DateOrder | None) -> datetime:
    """In UTC, unless it names a zone."""
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        return _SPREADSHEET_EPOCH + timedelta(days=float(text.replace(",", ".")))
    if re.fullmatch(r"\d{9,13}(\.\d+)?", text):
        return _EPOCH + timedelta(milliseconds=float(text) * (1000 if float(text) < 1e11 else 1))
    numbers, order = _NUMERIC_DATE.search(text), order_shown_by(text) or order
    order = order or ("dmy" if numbers and numbers[2] == "." else None)
    if numbers and not order and int(numbers[1]) != int(numbers[3]):
        raise ValueError("its day could be its month: pass --date-order dmy or mdy")
    dayfirst = bool(numbers and order == "dmy")
    text = re.sub(r" ?(?:GMT|UTC)(?=[+-])", " ", text)  # dateutil would reverse the sign
    with warnings.catch_warnings(action="error"):
        try:
            one, other = (
                parser.parse(
                    text, default=datetime(year, year - 2000, year - 2000), dayfirst=dayfirst
                )
                for year in (2001, 2003)
            )
        except (parser.ParserError, parser.UnknownTimezoneWarning):
            raise ValueError("that is not a date, or its zone is unknown") from None
    if one != other:
        raise ValueError("a date needs its day, month and year")
    return one if one.tzinfo else one.replace(tzinfo=UTC)
