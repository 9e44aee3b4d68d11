"""Latencies as a picture. It is SVG, which is text, so that no install needs a plotting library."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from math import ceil, floor, log10

from loredb_cli.loadtest.timing import Timing, percentiles

PERCENTS = (0, 25, 50, 75, 90, 95, 99, 99.5, 99.9)
LABELLED_PERCENTS = (50, 90, 99, 99.9)
MAX_INTERVALS = 60  # in the plot over time

# Okabe and Ito's colours, which the colour-blind can tell apart. More lines differ by dashes.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000")
_DASHES = ("none", "7 3", "2 3", "9 3 2 3", "14 4")
_ERROR_COLOUR = "#c00000"
_LEFT = 70
_TOP = 70
_PANEL_WIDTH = 620
_PANEL_HEIGHT = 260
_PANEL_GAP = 90
_LEGEND_ROW = 20
_CHARACTER_WIDTH = 7.5

Point = tuple[float, float]  # a position along the axis, and milliseconds


def plot_svg(title: str, timings: Mapping[str, Timing], *, over_time: bool = False) -> str:
    """Draw each named timing's latency by percentile, and if asked, its p99 through the run."""
    shapes = [_text(_LEFT, 28, title, 'font-size="17" font-weight="bold"')]
    shapes += _by_percentile(list(timings.values()))
    bottom = _TOP + _PANEL_HEIGHT
    if over_time:
        shapes += _over_time(list(timings.values()), top=bottom + _PANEL_GAP)
        bottom += _PANEL_GAP + _PANEL_HEIGHT

    legend_left = _LEFT + _PANEL_WIDTH + 30
    for number, name in enumerate(timings):
        y = _TOP + 8 + number * _LEGEND_ROW
        shapes.append(f'<path d="M{legend_left} {y}h30" {_style(number)}/>')
        shapes.append(_text(legend_left + 38, y + 4, name))
    width = legend_left + 50 + round(_CHARACTER_WIDTH * max(map(len, timings), default=0))
    height = max(bottom, _TOP + len(timings) * _LEGEND_ROW) + 50
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13">',
            f"<title>{escape(title)}</title>",
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )


@dataclass(frozen=True)
class _Panel:
    """A pair of axes: from zero to `x_end` across, and between two powers of ten upwards."""

    top: int
    x_end: float
    lowest_power: int
    highest_power: int

    @classmethod
    def around(cls, lines: Iterable[Sequence[Point]], top: int, x_end: float) -> "_Panel":
        powers = [log10(ms) for line in lines for _, ms in line] or [0]
        lowest_power = floor(min(powers))
        return cls(top, x_end, lowest_power, max(ceil(max(powers)), lowest_power + 1))

    def x(self, position: float) -> float:
        return round(_LEFT + _PANEL_WIDTH * position / self.x_end, 1)

    def y(self, ms: float) -> float:
        share = (log10(ms) - self.lowest_power) / (self.highest_power - self.lowest_power)
        return round(self.top + _PANEL_HEIGHT * (1 - share), 1)

    def axes(self, heading: str, ticks: Mapping[float, str]) -> list[str]:
        """Draw the heading, the grid and the labels of both axes."""
        shapes = [_text(_LEFT, self.top - 14, heading, 'font-weight="bold"')]
        powers = range(self.lowest_power, self.highest_power)
        levels = [step * 10.0**power for power in powers for step in (1, 2, 5)]
        for ms in [*levels, 10.0**self.highest_power]:
            shapes.append(f'<path d="M{_LEFT} {self.y(ms)}h{_PANEL_WIDTH}" stroke="#ddd"/>')
            shapes.append(_text(_LEFT - 8, self.y(ms) + 4, f"{ms:,g}", 'text-anchor="end"'))
        for position, label in ticks.items():
            x = self.x(position)
            shapes.append(f'<path d="M{x} {self.top}v{_PANEL_HEIGHT}" stroke="#ddd"/>')
            shapes.append(_text(x, self.top + _PANEL_HEIGHT + 20, label, 'text-anchor="middle"'))
        return shapes

    def lines(self, lines: Sequence[Sequence[Point]]) -> list[str]:
        """Draw each line with a dot at each point, in the style that the legend gives it."""
        shapes = []
        for number, line in enumerate(lines):
            points = [(self.x(position), self.y(ms)) for position, ms in line]
            listed = " ".join(f"{x},{y}" for x, y in points)
            shapes.append(f'<polyline points="{listed}" {_style(number)}/>')
            colour = _COLOURS[number % len(_COLOURS)]
            shapes += [f'<circle cx="{x}" cy="{y}" r="2.5" fill="{colour}"/>' for x, y in points]
        return shapes


def _by_percentile(timings: Sequence[Timing]) -> list[str]:
    lines = [_percentile_line(timing) for timing in timings]
    panel = _Panel.around(lines, _TOP, _nines(PERCENTS[-1]))
    ticks = {0.0: "min"} | {_nines(percent): f"p{percent:g}" for percent in LABELLED_PERCENTS}
    return panel.axes("Latency by percentile, ms", ticks) + panel.lines(lines)


def _percentile_line(timing: Timing) -> list[Point]:
    if not timing.latencies_ms:
        return []
    return list(zip(map(_nines, PERCENTS), percentiles(timing.latencies_ms, PERCENTS), strict=True))


def _nines(percent: float) -> float:
    """Place a percentile so that the tail gets room: p90 is at 1, p99 at 2, and p99.9 at 3."""
    return -log10(1 - percent / 100)


def _over_time(timings: Sequence[Timing], top: int) -> list[str]:
    """Draw the p99 of the requests that were due in each interval, and mark those with errors."""
    failed_s = [due_s for timing in timings for due_s in timing.failed_due_s]
    last_s = max([*failed_s, *(max(timing.due_s, default=0) for timing in timings)], default=0)
    interval_s = _round_step(max(last_s / MAX_INTERVALS, 1))
    end_s = (last_s // interval_s + 1) * interval_s
    lines = [_p99_line(timing, interval_s) for timing in timings]
    panel = _Panel.around(lines, top, end_s)

    heading = f"p99 of each {interval_s} s, ms"
    shapes = []
    if failed_s:
        heading += "; requests failed where it is red"
    for interval in sorted({due_s // interval_s for due_s in failed_s}):
        left = panel.x(interval * interval_s)
        width = panel.x((interval + 1) * interval_s) - left
        shapes.append(
            f'<rect x="{left}" y="{top}" width="{width:.1f}" height="{_PANEL_HEIGHT}" '
            f'fill="{_ERROR_COLOUR}" opacity="0.12"/>'
        )
    seconds = range(0, int(end_s) + 1, _round_step(max(end_s / 10, 1)))
    ticks = {float(second): f"{second} s" for second in seconds}
    return shapes + panel.axes(heading, ticks) + panel.lines(lines)


def _p99_line(timing: Timing, interval_s: int) -> list[Point]:
    by_interval = defaultdict(list)
    for due_s, ms in zip(timing.due_s, timing.latencies_ms, strict=True):
        by_interval[due_s // interval_s].append(ms)
    return [
        ((interval + 0.5) * interval_s, percentiles(latencies, [99])[0])
        for interval, latencies in sorted(by_interval.items())
    ]


def _round_step(least: float) -> int:
    """Give the first of 1, 2, 5, 10, 20 and so on that is at least this, which is 1 or more."""
    power: int = 10 ** floor(log10(least))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= least)


def _style(number: int) -> str:
    colour = _COLOURS[number % len(_COLOURS)]
    dashes = _DASHES[number // len(_COLOURS) % len(_DASHES)]
    return f'fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"'


def _text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{escape(content)}</text>'
