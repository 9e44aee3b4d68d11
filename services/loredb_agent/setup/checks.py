"""One finding of `loredb doctor`."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    """What was checked and what was found, with what the user can do about it."""

    name: str
    verdict: Literal["ok", "note", "fail"]
    finding: str
    remedy: str = ""
