// Plots of values by day or by week.

import { h, svg } from "../dom.js";
import { number } from "../format.js";

const WIDTH = 460;
const HEIGHT = 170;
// The edges of the area that the marks are drawn in.
const LEFT = 46;
const TOP = 8;
const BOTTOM = 146;

/** @typedef {{ name: string, values: (number | null)[] }} Series null where there is no figure */
/** @typedef {{ starts: number[], last: number, unit: string }} Axis when each day or week starts, and the last day, in UTC */

/** @param {number} day */
const dayName = (day) =>
  new Date(day).toLocaleDateString(undefined, { dateStyle: "medium", timeZone: "UTC" });

/** @param {"line" | "bars"} shape @param {Axis} axis @param {Series[]} series */
export function plot(shape, { starts: days, last, unit }, ...series) {
  const ceiling = roundedUp(Math.max(...series.flatMap((each) => each.values.map(Number)), 2));
  const step = (WIDTH - LEFT) / days.length;
  const x = (/** @type {number} */ place) => LEFT + step * (place + 0.5);
  const y = (/** @type {number} */ value) => BOTTOM - ((BOTTOM - TOP) * value) / ceiling;

  const grid = [0, ceiling / 2, ceiling].map((value) => [
    svg("line", { x1: LEFT, x2: WIDTH, y1: y(value), y2: y(value) }),
    svg(
      "text",
      { x: LEFT - 8, y: y(value) + 4, "text-anchor": "end" },
      value.toLocaleString(undefined, { notation: "compact" }),
    ),
  ]);
  const ends = [
    svg("text", { x: LEFT, y: HEIGHT - 6 }, dayName(days[0])),
    svg("text", { x: WIDTH, y: HEIGHT - 6, "text-anchor": "end" }, dayName(last)),
  ];
  const marks = series.map(({ name, values }, order) => {
    const points = values.flatMap((value, place) => (value === null ? [] : [{ value, place }]));
    const width = (0.8 * step) / series.length;
    return svg(
      "g",
      { class: `series-${order}` },
      shape === "line" &&
        svg("polyline", {
          points: points.map(({ value, place }) => `${x(place)},${y(value)}`).join(" "),
        }),
      points.map(({ value, place }) => {
        const when = `${unit === "day" ? "" : "Week of "}${dayName(days[place])}`;
        const tip = svg("title", {}, `${when}: ${number(value)} ${name}`);
        return shape === "line"
          ? svg("circle", { cx: x(place), cy: y(value), r: 2.5 }, tip)
          : svg(
              "rect",
              {
                x: x(place) - 0.4 * step + order * width,
                y: y(value),
                width,
                height: BOTTOM - y(value),
                rx: 1,
              },
              tip,
            );
      }),
    );
  });
  const summary = series.map((each) => summaryOf(each, shape)).join("; ");
  return [
    svg(
      "svg",
      { class: "plot", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": summary },
      grid,
      ends,
      marks,
    ),
    h(
      "p",
      "legend",
      series.map(({ name }, order) => h("span", `series-${order}`, name)),
      h("span", "unit", `by ${unit}`),
    ),
  ];
}

/** Gives a screen reader the total of some bars, or where a line ends. @param {Series} series @param {string} shape */
function summaryOf({ name, values }, shape) {
  const figures = values.filter((value) => value !== null);
  if (shape === "line") return `${name}: ${number(figures.at(-1) ?? 0)} at the latest`;
  return `${name}: ${number(figures.reduce((a, b) => a + b, 0))} in all`;
}

/** To a figure whose half is round too. @param {number} value */
function roundedUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 2, 4, 6, 8].find((times) => times * unit >= value) ?? 10);
}
