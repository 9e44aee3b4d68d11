// A memory among its neighbours: those that lead to it on the left, those it leads to on the right.

import { h, svg } from "../dom.js";
import { brief } from "../format.js";
import { link } from "../route.js";

const WIDTH = 680;
const BOX = 196; // its width
const BOX_HEIGHT = 46;
const PITCH = 58; // from one box to the next
const RADIUS = 24;
const EACH_SIDE = 8;

/** @param {Memory} centre @param {Memory[]} neighbours as `traverse` gives them */
export function graph(centre, neighbours) {
  const sides = ["in", "out"].map((way) =>
    neighbours.filter((each) => each.traversal.via_direction === way).slice(0, EACH_SIDE),
  );
  const height = PITCH * Math.max(...sides.map((side) => side.length), 2);
  const middle = height / 2;
  const leftOut = neighbours.length - sides.flat().length;
  const drawn = sides.map((side, outward) =>
    side.map((memory, place) => {
      const x = outward ? WIDTH - BOX - 1 : 1;
      const y = middle + PITCH * (place - (side.length - 1) / 2);
      return [
        outward
          ? arrow(WIDTH / 2 + RADIUS, middle, x, y)
          : arrow(x + BOX, y, WIDTH / 2 - RADIUS, middle),
        box(memory, x, y),
      ];
    }),
  );
  // An empty side is cropped away.
  const start = sides[0].length ? 0 : WIDTH / 2 - RADIUS;
  const end = sides[1].length ? WIDTH : WIDTH / 2 + RADIUS;
  const picture = svg(
    "svg",
    {
      class: "neighbours",
      viewBox: `${start} 0 ${end - start} ${height}`,
      width: 0.92 * (end - start),
      role: "group",
      "aria-label": "Graph of neighbours",
    },
    drawn,
    svg("circle", { cx: WIDTH / 2, cy: middle, r: RADIUS }),
    svg(
      "text",
      { class: "centre", x: WIDTH / 2, y: middle + 4 },
      centre.id < 100_000 ? `#${centre.id}` : "this",
    ),
  );
  return [h("div", "scrolls", picture), leftOut > 0 && h("p", "muted", `And ${leftOut} more.`)];
}

/** @param {number} x1 @param {number} y1 @param {number} x2 @param {number} y2 */
function arrow(x1, y1, x2, y2) {
  const bend = (x1 + x2) / 2;
  return svg("path", {
    d: `M${x1} ${y1}C${bend} ${y1} ${bend} ${y2} ${x2 - 2} ${y2}m-7-5l7 5l-7 5`,
  });
}

/** @param {Memory} memory @param {number} x @param {number} y */
function box(memory, x, y) {
  const kind = memory.traversal.via_kind.replaceAll("_", " ") || "link";
  return svg(
    "a",
    { href: link("memory", { id: memory.id }), class: memory.type },
    svg("title", {}, brief(memory.data, 300)),
    svg("rect", { x, y: y - BOX_HEIGHT / 2, width: BOX, height: BOX_HEIGHT, rx: 8 }),
    // An inner picture clips text that is wider than its box.
    svg(
      "svg",
      { x: x + 10, y: y - BOX_HEIGHT / 2, width: BOX - 16, height: BOX_HEIGHT },
      svg("text", { class: "kind", y: 18 }, `${kind} · #${memory.id}`),
      svg("text", { y: 35 }, brief(memory.data, 24)),
    ),
  );
}
