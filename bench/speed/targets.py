"""Figures beside their targets, as the sections of docs/benchmarks.md show them."""

from dataclasses import dataclass, field

from bench.harness.tables import Row, table
from bench.speed.runner import Timing

TARGET_RECALL = 0.99


@dataclass(frozen=True)
class Section:
    """What one section measured."""

    markdown: str
    timings: dict[str, Timing] = field(default_factory=dict)  # those to save and plot, by name


def targets_table(*rows: Row) -> str:
    """Make a table of rows from `ceiling_row`, `floor_row` and `plain_row`."""
    return table(("Figure", "Measured", "Target", "Met"), rows)


def ceiling_row(name: str, value: float, target: float, unit: str) -> Row:
    """Make the row of a figure that should not be above its target."""
    return name, _amount(value, unit), f"≤ {_amount(target, unit)}", verdict(value <= target)


def floor_row(name: str, value: float, target: float, unit: str) -> Row:
    """Make the row of a figure that should not be below its target."""
    return name, _amount(value, unit), f"≥ {_amount(target, unit)}", verdict(value >= target)


def plain_row(name: str, value: float, unit: str) -> Row:
    """Make the row of a figure that is only reported."""
    return name, _amount(value, unit), "", ""


def verdict(is_met: bool) -> str:
    """Say whether a target is met, so that a miss stands out."""
    return "yes" if is_met else "**no**"


def _amount(number: float, unit: str) -> str:
    return f"{number:,.0f} {unit}" if number >= 100 else f"{number:.3g} {unit}"
