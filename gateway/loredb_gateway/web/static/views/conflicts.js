// Pairs that may contradict each other, each settled with one click.

import { call, hasCode } from "../api.js";
import { h } from "../dom.js";
import { counted } from "../format.js";
import { card, hasEnded } from "../parts/cards.js";
import { button, heading } from "../parts/controls.js";
import { nameOf } from "../parts/evidence.js";
import { empty, toast } from "../parts/notices.js";
import { paged } from "../parts/paging.js";
import { done, undoButton } from "../parts/undo.js";

const PAGE = 25;

/** @param {Place} place */
export async function conflicts(place) {
  const list = h("div", "results");
  let total = 0;
  const more = await paged(place, "pairs", async (last) => {
    const page = await place.read("conflicts", { limit: PAGE, after_a: last?.a, after_b: last?.b });
    total = page.total;
    for (const { newer, older } of page.conflicts) list.append(pair(place, newer, older));
    return (page.capped || page.truncated) && page.conflicts.at(-1);
  });
  const about = total
    ? `${counted(total, "pair")} of notes that may contradict each other. Both stand until you choose.`
    : "Notes that may contradict each other.";
  return [
    heading("Conflicts", about, undoButton(place)),
    total
      ? [list, more]
      : empty(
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
    place.mayWrite() && button(label, () => settle(place, kept, other, both));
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

/** @param {Place} place @param {Memory} kept @param {Memory} other @param {boolean} both */
async function settle(place, kept, other, both) {
  try {
    await call("resolve", {
      id: kept.id,
      expected_version: kept.version,
      other_id: other.id,
      other_expected_version: other.version,
      keep_both: both,
    });
  } catch (error) {
    const news =
      hasCode(error, "CONFLICT", "NOT_FOUND") && (await whatHappened(place, kept, other));
    if (!news) throw error;
    toast(news);
    return place.redraw();
  }
  const news = both ? "Kept both." : `Kept #${kept.id}, and retired #${other.id}.`;
  await done(place, news, () => call("undo", { id: other.id }));
}

/** Says what has become of a pair since it was shown, if anything has. @param {Place} place @param {Memory[]} pair */
async function whatHappened(place, ...pair) {
  /** @type {Memory[]} */
  const now = await Promise.all(
    pair.map(async ({ id }) => (await call("history", { id, max_bytes: 1 })).versions.at(-1)),
  );
  const changed = now.find((memory, index) => memory.version !== pair[index].version);
  if (!changed) return null;
  const who = nameOf(changed.editor, place);
  const gone = now.find((memory) => memory.deleted || hasEnded(memory, Date.now()));
  const coexist = now.some((memory, index) =>
    memory.relationships?.some(
      (/** @type {Json} */ edge) => edge.kind === "coexists" && edge.to_id === now[1 - index].id,
    ),
  );
  if (!gone && !coexist)
    return `#${changed.id} has just been changed by ${who}, so nothing was done. Look at it again.`;
  const outcome = gone
    ? `#${gone.id} was ${gone.deleted ? "deleted" : "retired"}`
    : "both were kept";
  return `That was already settled by ${who}: ${outcome}. Your click changed nothing.`;
}
