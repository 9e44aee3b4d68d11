"""A run's results as figures for a table, as a JSON file and as a plot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import orjson
from matplotlib.figure import Figure

from bench.harness.tables import Row, machine, table
from bench.speed.builds import Build
from bench.speed.runner import Timing

PLOTTED_PERCENTILES = np.array([10, 50, 75, 90, 95, 99, 99.5, 99.9])
COLOURS = 10  # in matplotlib's cycle, after which lines must differ by their style
STYLES = ("o-", "s--", "^:", "x-.")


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


def figure(value: float) -> str:
    """Write a number with three significant digits, or all of its digits before the point."""
    if value >= 99.95:
        return f"{value:,.0f}"
    return f"{value:#.3g}"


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
    """Write speed.json and speed.png."""
    folder.mkdir(parents=True, exist_ok=True)
    document = {
        "machine": machine(),
        "timings": {name: timing.summary() for name, timing in results.timings.items()},
        "figures": results.figures,
    }
    (folder / "speed.json").write_bytes(orjson.dumps(document, option=orjson.OPT_INDENT_2))
    _plot(results.timings).savefig(folder / "speed.png")


def _plot(timings: Mapping[str, Timing]) -> Figure:
    plot = Figure(figsize=(12, 8), layout="constrained")
    axes = plot.subplots()
    nines = -np.log10(1 - PLOTTED_PERCENTILES / 100)  # so that the tail gets room
    for number, (name, timing) in enumerate(timings.items()):
        latencies = [timing.percentile(percent) for percent in PLOTTED_PERCENTILES]
        style = STYLES[number // COLOURS % len(STYLES)]
        axes.plot(nines, latencies, style, label=name, markersize=4)
    axes.set_xticks(nines, [f"p{percent:g}" for percent in PLOTTED_PERCENTILES])
    axes.set(yscale="log", ylabel="milliseconds", title="Latency by percentile")
    axes.grid(alpha=0.3, which="both")
    if timings:
        plot.legend(loc="outside right upper")
    return plot
