// A memory as it appears in a list, and why it ranked there.

import { h } from "../dom.js";
import { brief, date, moment } from "../format.js";
import { link } from "../route.js";

export const TYPES = [
  ["semantic", "Fact"],
  ["procedural", "Procedure"],
  ["episodic", "Episode"],
];
// What a note is called, by its `metadata.kind`.
const KINDS = new Map([
  ["rule", "Rule"],
  ["decision", "Decision"],
  ["dead_end", "Dead end"],
  ["gotcha", "Gotcha"],
  ["how_to", "How-to"],
  ["map", "Map"],
]);
export const ARCHIVED = 3 * 2 ** 51; // added to the id of a memory's copy in the archive
const CARD_CHARS = 420;

/** @param {Memory} memory */
export const idOf = (memory) => memory.id % ARCHIVED;

/** @param {number} id @param {Child} [text] */
export const memoryLink = (id, text) => h("a", { href: link("memory", { id }) }, text ?? `#${id}`);

/** @param {Memory} memory @returns {number} */
export const timeOf = (memory) => memory.occurred_at ?? memory.created;

/** @param {Memory} memory @param {number} now */
export const hasEnded = (memory, now) => memory.ended_at <= now;

/** @param {Memory} memory @param {Place} place */
export function badges(memory, place) {
  const states = {
    pinned: memory.pinned,
    private: memory.visibility === "private",
    derived: memory.derived_by,
    retired: hasEnded(memory, place.at ?? Date.now()),
    archived: memory.archived || memory.id >= ARCHIVED,
    deleted: memory.deleted && !memory.archived,
  };
  const kind = memory.metadata?.note && KINDS.get(memory.metadata.kind);
  return [
    h("span", `badge ${memory.type}`, kind || TYPES.find(([type]) => type === memory.type)?.[1]),
    Object.entries(states).map(([state, holds]) => holds && h("span", `badge ${state}`, state)),
  ];
}

/** Shows what stands between backticks as code, and all else as it is. @param {string} text */
export const withCode = (text) =>
  text.split(/`([^`\n]{1,200})`/).map((part, index) => (index % 2 ? h("code", "", part) : part));

/** @param {string} tag */
export const tagLink = (tag) => h("a", { class: "tag", href: link("search", { tag }) }, tag);

/** @param {Memory} memory @param {Place} place @param {Child} [aside] */
export function card(memory, place, aside) {
  const id = idOf(memory);
  const time = timeOf(memory);
  /** @type {number[]} */
  const rivals = memory.conflicts_with ?? [];
  const details = h(
    "div",
    "details",
    badges(memory, place),
    h("span", "", `#${id}`),
    h("time", { title: moment(time) }, date(time)),
    memory.author && h("span", "", memory.author),
    memory.rewritten_by && h("span", "", `rewritten by ${memory.rewritten_by}`),
    memory.tags.slice(0, 6).map(tagLink),
    rivals.map((other) =>
      h("span", "badge conflict", memoryLink(other, `may contradict #${other}`)),
    ),
  );
  const shown = brief(memory.data, CARD_CHARS);
  const text = h(
    "a",
    { class: "text", dir: "auto", href: link("memory", { id }) },
    memory.type === "episodic" ? shown : withCode(shown),
  );
  return h("article", "card", h("div", "", text, details), aside);
}

/** Each hit with a bar for each stream, all to one scale. @param {Memory[]} hits @param {Place} place */
export function rankedCards(hits, place) {
  const largest = Math.max(
    ...hits.flatMap((hit) => partsOf(hit).map(([, part]) => Math.abs(part))),
  );
  return hits.map((hit) => {
    const bars = partsOf(hit).map(([stream, part]) => {
      const bar = h("span", part < 0 ? "bar negative" : `bar ${stream}`);
      bar.style.width = `${(100 * Math.abs(part)) / largest}%`;
      return h(
        "li",
        "",
        h("span", "", stream),
        h("span", "track", bar),
        h("span", "", part.toFixed(2)),
      );
    });
    return card(
      hit,
      place,
      bars.length > 0 && h("ul", { class: "why", "aria-label": "Why it ranked" }, bars),
    );
  });
}

/** @param {Memory} hit @returns {[string, number][]} */
function partsOf(hit) {
  /** @type {[string, number][]} */
  const parts = Object.entries(hit.explain?.parts ?? {});
  return parts.filter(([, part]) => Math.abs(part) >= 0.005).sort((a, b) => b[1] - a[1]);
}
