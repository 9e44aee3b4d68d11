"""One JSON object from bytes."""

import json
import re
from codecs import BOM_UTF8
from typing import Any

import orjson

from loredb.model.errors import Code, LoreError
from loredb.model.limits import MAX_JSON_CONTAINERS, MAX_JSON_VALUES

Json = dict[str, Any]

_KEY_END = re.compile(rb'"\s*:')


def parse_object(text: bytes) -> Json:
    """Parse a request, or refuse one that is no JSON object or is too complex."""
    text = text.removeprefix(BOM_UTF8)
    if len(text) > MAX_JSON_CONTAINERS:  # a shorter one cannot hold too many
        _check_complexity(text)
    try:
        body = orjson.loads(text)
        # orjson keeps the last of two equal keys, where the protocol says the first.
        if type(body) is dict and _may_repeat_keys(text, body):
            body = json.loads(text, object_pairs_hook=_first_wins)
    except (ValueError, RecursionError) as error:
        raise LoreError(Code.INVALID_REQUEST, f"the request is not valid JSON: {error}") from None
    if type(body) is not dict:
        raise LoreError(Code.INVALID_REQUEST, "the request must be a JSON object")
    return body


def _check_complexity(text: bytes) -> None:
    """Refuse a text of too many values, by counting, which costs far less than parsing.

    As Python objects, `{},` takes thirty times its size.
    """
    if (
        text.count(b"{") + text.count(b"[") > MAX_JSON_CONTAINERS
        or text.count(b",") > MAX_JSON_VALUES
    ):
        most = f"{MAX_JSON_CONTAINERS} opening brackets and {MAX_JSON_VALUES} commas"
        raise LoreError(Code.PAYLOAD_TOO_LARGE, f"a request may hold at most {most}: split it")


def _may_repeat_keys(text: bytes, body: Json) -> bool:
    """Say whether the text has more places where a key could end than the body has keys."""
    keys = _count_keys(body)
    return text.count(b":") > keys and len(_KEY_END.findall(text)) > keys


def _count_keys(body: Json) -> int:
    """Count a body's keys, as deep as a request usually goes. Counting too few is safe."""
    count = len(body)
    records = body.get("records")
    if type(records) is list:
        count += sum(_count_keys(record) for record in records if type(record) is dict)
    metadata = body.get("metadata")
    if type(metadata) is dict:
        count += len(metadata)
    return count


def _first_wins(pairs: list[tuple[str, Any]]) -> Json:
    result: Json = {}
    for key, value in pairs:
        result.setdefault(key, value)
    return result
