"""The copy of a document that the server filters on, which has to fit in a memory's metadata.

Long texts and lists shrink to a digest, in the copy and in a filter alike, so that they still
compare. A null field is left out: to a filter, null and missing are the same.
"""

import json
from hashlib import sha256
from typing import Any

from loredb.model.errors import invalid
from loredb_client.results import Json

KEPT_CHARS = 256


def comparable(value: Any) -> Any:
    """Give a JSON value as filters compare it: without nulls, and with long parts as digests."""
    if isinstance(value, dict):
        return {name: comparable(each) for name, each in value.items() if each is not None}
    if isinstance(value, str) and len(value) > KEPT_CHARS:
        return value[:KEPT_CHARS] + _digest(value)  # its beginning keeps it in order
    if isinstance(value, list):
        text = json.dumps(value, sort_keys=True)
        if len(text) > KEPT_CHARS:
            return [_digest(text)]
    return value


def conditions(where: Json) -> Json:
    """Turn a filter on documents into a filter on the copies in their metadata's `value`."""
    if misplaced := [path for path in where if path.startswith("$")]:
        raise invalid("where", f"{misplaced[0][:40]} stands where a field's name should")
    return {f"value.{path}": _condition(wanted) for path, wanted in where.items()}


def _condition(wanted: Any) -> Any:
    """Translate what one field must be: a value, or an object of operators or inner fields."""
    if wanted is None:
        return {"$exists": False}
    if not isinstance(wanted, dict):
        return comparable(wanted)
    translated: Json = {}
    for name, operand in wanted.items():
        if name in ("$eq", "$ne") and operand is None:
            translated["$exists"] = name == "$ne"
        elif name == "$in" and isinstance(operand, list):
            if None in operand:
                raise invalid("where", "$in cannot hold null")
            translated[name] = list(map(comparable, operand))
        elif name.startswith("$"):
            translated[name] = comparable(operand)
        else:
            translated[name] = _condition(operand)
    return translated


def _digest(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]
