"""What an import did with each thing that it read, and why."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from loredb_client.results import Json

MAX_FAULTS = 100  # more are only counted
MAX_REASONS = 100  # likewise
MAX_EXAMPLES = 3

# Each thing that is read has exactly one of these outcomes.
OUTCOMES = ("added", "changed", "unchanged", "skipped", "refused")
# These are counted apart: a retired memory was not read, and a redacted one has an outcome too.
SIDE_EFFECTS = ("retired", "redacted")

Remark = Literal["skipped", "retired", "redacted", "note"]


@dataclass
class Reason:
    """How often one cause applied, and the first few places where it did."""

    count: int = 0
    places: list[str] = field(default_factory=list)


@dataclass
class Account:
    """The counts of one run of the command. A `place` is where a person would look for a thing."""

    is_dry_run: bool = False
    counts: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)
    reasons: dict[tuple[Remark, str], Reason] = field(default_factory=dict)
    encodings: dict[str, str] = field(default_factory=dict)  # of the files that are not UTF-8
    stopped_by: str = ""  # if the run did not get to its end

    @property
    def read(self) -> int:
        return sum(self.counts[outcome] for outcome in OUTCOMES)

    @property
    def is_ok(self) -> bool:
        return not (self.counts["refused"] or self.stopped_by)

    def refuse(self, place: str, cause: object, count: int = 1) -> None:
        """Count something that should have gone in and did not, which fails the command."""
        self.counts["refused"] += count
        if count > 1:
            place = f"{place}, and {count - 1:,} more"
        if len(self.faults) < MAX_FAULTS:
            self.faults.append(_legible(f"{place}: {getattr(cause, 'strerror', None) or cause}"))

    def skip(self, place: str, cause: str, count: int = 1) -> None:
        """Count what was left out on purpose."""
        self.remark("skipped", place, cause, count)

    def remark(self, kind: Remark, place: str, cause: str, count: int = 1) -> None:
        if count == 0:
            return
        self.counts[kind] += count
        if (kind, cause) not in self.reasons and len(self.reasons) >= MAX_REASONS:
            cause = "other causes"
        reason = self.reasons.setdefault((kind, cause), Reason())
        reason.count += count
        if len(reason.places) < MAX_EXAMPLES and _legible(place) not in reason.places:
            reason.places.append(_legible(place))

    def as_json(self) -> Json:
        reasons = [
            {"kind": kind, "cause": _legible(cause), "count": each.count, "places": each.places}
            for (kind, cause), each in self.reasons.items()
        ]
        return {
            "ok": self.is_ok,
            "dry_run": self.is_dry_run,
            "read": self.read,
            **{name: self.counts[name] for name in (*OUTCOMES, *SIDE_EFFECTS)},
            "faults": self.faults,
            "reasons": reasons,
            "encodings": {_legible(name): each for name, each in self.encodings.items()},
            "stopped_by": self.stopped_by or None,
        }


def _legible(text: str) -> str:
    """Replace the bytes of a name or a cell that are not text, so that it can be printed."""
    return text.encode(errors="replace").decode()
