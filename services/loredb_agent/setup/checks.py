"""One finding of `loredb doctor`."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    name: str
    verdict: Literal["ok", "note", "fail"]
    finding: str
    remedy: str = ""
