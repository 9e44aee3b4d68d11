"""Timings as a JSON file and as a plot."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import orjson
from matplotlib.figure import Figure

from bench.harness.tables import machine
from bench.speed.runner import Timing

PERCENTILES = np.array([10, 50, 75, 90, 95, 99, 99.5, 99.9])


def save(folder: Path, timings: Mapping[str, Timing], figures: Mapping[str, object]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    summaries = {name: timing.summary() for name, timing in timings.items()}
    results = {"machine": machine(), "timings": summaries, "figures": figures}
    (folder / "speed.json").write_bytes(orjson.dumps(results, option=orjson.OPT_INDENT_2))

    figure = Figure(figsize=(10, 5), layout="constrained")
    axes, places = figure.subplots(), -np.log10(1 - PERCENTILES / 100)
    for number, (name, timing) in enumerate(timings.items()):
        latencies = [timing.percentile(percent) for percent in PERCENTILES]
        axes.plot(places, latencies, "o-" if number < 10 else "s--", label=name, markersize=4)
    axes.set_xticks(places, [f"p{percent:g}" for percent in PERCENTILES])
    axes.set(yscale="log", ylabel="milliseconds", title="Latency by percentile")
    axes.grid(alpha=0.3, which="both")
    if timings:
        figure.legend(loc="outside right upper")
    figure.savefig(folder / "speed.png")
    print(f"Wrote speed.json and speed.png in {folder}")
