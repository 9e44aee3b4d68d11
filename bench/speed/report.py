"""A run's results as figures for a table, as a JSON file and as a plot."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from bench.harness.tables import Row, machine, table
from bench.speed.builds import Build
from loredb_cli.loadtest.plot import plot_svg
from loredb_cli.loadtest.report import figure
from loredb_cli.loadtest.timing import Timing


@dataclass(frozen=True)
class Section:
    """What one section measured."""

    markdown: str
    timings: dict[str, Timing] = field(default_factory=dict)  # those to save and plot, by name


@dataclass
class Results:
    """All that a run measured, by name."""

    timings: dict[str, Timing] = field(default_factory=dict)
    figures: dict[str, object] = field(default_factory=dict)


def ratio(numerator: float, denominator: float) -> str:
    """Write one figure as a multiple of another."""
    return f"{numerator / denominator:.2f}×" if denominator else ""


def compared(name: str, values: Sequence[float]) -> Row:
    """Make a row of this checkout's figure, and of any baseline's with the ratio of the two."""
    current, *baselines = values
    return name, *map(figure, values), *(ratio(current, baseline) for baseline in baselines)


def comparison_table(builds: Sequence[Build], *rows: Row) -> str:
    """Make a table of rows from `compared`."""
    names = [build.name for build in builds]
    return table(("Figure", *names, *(f"{names[0]} ÷ {name}" for name in names[1:])), rows)


def save(folder: Path, results: Results) -> None:
    """Write speed.json and speed.svg."""
    folder.mkdir(parents=True, exist_ok=True)
    document = {
        "machine": machine(),
        "timings": {name: timing.summary() for name, timing in results.timings.items()},
        "figures": results.figures,
    }
    (folder / "speed.json").write_bytes(orjson.dumps(document, option=orjson.OPT_INDENT_2))
    (folder / "speed.svg").write_text(plot_svg("Speed", results.timings), encoding="utf-8")
