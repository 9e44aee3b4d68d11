"""When a token expires, as a token file or a flag says it."""

import re
from datetime import UTC, datetime

from loredb.model.errors import invalid


def parse_expiry(text: str) -> int:
    """Read a time in Unix milliseconds, or in ISO 8601, which is UTC unless it says otherwise."""
    if re.fullmatch("[0-9]{12,15}", text):
        return int(text)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise invalid("expires", "must look like 2027-06-30 or 2027-06-30T17:00+02:00") from None
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    return round(moment.timestamp() * 1000) or 1  # zero would mean never
