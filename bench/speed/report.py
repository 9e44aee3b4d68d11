"""A run's results as a JSON file and as a plot."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import orjson
from matplotlib.figure import Figure

from bench.harness.tables import machine
from bench.speed.runner import Timing

PLOTTED_PERCENTILES = np.array([10, 50, 75, 90, 95, 99, 99.5, 99.9])
COLOURS = 10  # in matplotlib's cycle, after which lines must differ by their style


@dataclass
class Results:
    """All that a run measured, by name."""

    timings: dict[str, Timing] = field(default_factory=dict)
    figures: dict[str, object] = field(default_factory=dict)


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
    print(f"Wrote speed.json and speed.png in {folder}")


def _plot(timings: Mapping[str, Timing]) -> Figure:
    figure = Figure(figsize=(10, 5), layout="constrained")
    axes = figure.subplots()
    nines = -np.log10(1 - PLOTTED_PERCENTILES / 100)  # so that the tail gets room
    for number, (name, timing) in enumerate(timings.items()):
        latencies = [timing.percentile(percent) for percent in PLOTTED_PERCENTILES]
        style = "o-" if number < COLOURS else "s--"
        axes.plot(nines, latencies, style, label=name, markersize=4)
    axes.set_xticks(nines, [f"p{percent:g}" for percent in PLOTTED_PERCENTILES])
    axes.set(yscale="log", ylabel="milliseconds", title="Latency by percentile")
    axes.grid(alpha=0.3, which="both")
    if timings:
        figure.legend(loc="outside right upper")
    return figure
