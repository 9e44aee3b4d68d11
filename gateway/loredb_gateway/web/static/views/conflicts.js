// Pairs that may contradict each other, each settled with one click.

import { call } from "../api.js";
import { h } from "../dom.js";
import { counted } from "../format.js";
import { card } from "../parts/cards.js";
import { button, heading } from "../parts/controls.js";
import { done } from "../parts/editing.js";
import { empty } from "../parts/notices.js";

const SHOWN = 50;

/** @param {Place} place */
export async function conflicts(place) {
  const reply = await place.read("conflicts", { limit: SHOWN });
  const about = `${counted(reply.total, "pair")} that may contradict each other${reply.capped ? `; these are the newest ${SHOWN}` : ""}. Agents are told of both until you choose.`;
  return reply.total
    ? [
        heading("Conflicts", about),
        reply.conflicts.map((/** @type {Json} */ each) => pair(place, each.newer, each.older)),
      ]
    : [
        heading("Conflicts", "Memories that may contradict each other."),
        empty(
          "Nothing to settle",
          "Curation looks every minute. To have it look now:",
          "loredb curate",
        ),
      ];
}

/** @param {Place} place @param {Memory} newer @param {Memory} older */
function pair(place, newer, older) {
  /** @param {string} label @param {Memory} kept @param {Memory} other */
  const choice = (label, kept, other, both = false) =>
    place.mayWrite() &&
    button(label, async () => {
      await call("resolve", { id: kept.id, other_id: other.id, keep_both: both });
      await done(place, both ? "Kept both." : `Kept #${kept.id}, and retired #${other.id}.`, () =>
        call("undo", { id: other.id }),
      );
    });
  return h(
    "section",
    { class: "panel pair", "aria-label": `#${newer.id} and #${older.id}` },
    h("div", "", h("h2", "", "Newer"), card(newer, place)),
    h("div", "", h("h2", "", "Older"), card(older, place)),
    h(
      "div",
      "actions",
      choice("Keep the newer", newer, older),
      choice("Keep the older", older, newer),
      choice("Keep both", newer, older, true),
    ),
  );
}
