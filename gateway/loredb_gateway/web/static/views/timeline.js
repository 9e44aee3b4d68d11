// Memories by the session that they came from.

import { fill, h } from "../dom.js";
import { brief, clock, counted, date, moment } from "../format.js";
import { card, timeOf } from "../parts/cards.js";
import { heading } from "../parts/controls.js";
import { empty } from "../parts/notices.js";
import { paged } from "../parts/paging.js";
import { link } from "../route.js";

const PAGE = 200;
const PREVIEWED = 3;

/** @param {Place} place */
export async function timeline(place) {
  const session = place.params.get("session");
  const list = h("ol", "thread");
  /** @type {Memory[]} */
  const memories = [];
  const more = await paged(place, "timeline", async (cursor) => {
    const page = await place.read("list_memories", {
      session_id: session,
      descending: !session,
      limit: PAGE,
      cursor,
    });
    memories.push(...page.records);
    const groups = Map.groupBy(memories, (each) => each.session_id ?? ` ${date(timeOf(each))}`);
    const latestFirst = [...groups.values()].sort((a, b) => timeOf(b[0]) - timeOf(a[0]));
    fill(
      list,
      session ? turns(place, memories) : latestFirst.map((group) => summary(place, group)),
    );
    return page.cursor;
  });
  return [
    session
      ? heading(`Session ${brief(session, 24)}`, h("a", { href: link("timeline") }, "All sessions"))
      : heading(
          "Timeline",
          "Each session, and what was learned in it. What was said is private to its author.",
        ),
    memories.length
      ? [list, more]
      : empty(
          "No sessions yet",
          "Connect your agents, and their sessions appear here:",
          "loredb init",
        ),
  ];
}

/** @param {Place} place @param {Memory[]} memories */
function turns(place, memories) {
  return memories
    .toSorted((a, b) => timeOf(a) - timeOf(b))
    .map((memory) => h("li", "", h("div", "details", clock(timeOf(memory))), card(memory, place)));
}

/** @param {Place} place @param {Memory[]} group newest first */
function summary(place, group) {
  const session = group[0].session_id;
  const first = group[group.length - 1];
  const notes = group.filter((each) => each.type !== "episodic");
  const opening = group.findLast((each) => each.type === "episodic" && !each.derived_by);
  const title = session
    ? h(
        "a",
        { href: link("timeline", { session }) },
        brief(opening?.data.replace(/^user: /i, "") ?? `Session ${session}`, 110),
      )
    : "Saved outside a session";
  const authors = [...new Set(group.flatMap((each) => each.author ?? []))];
  return h(
    "li",
    "",
    h("h2", "", title),
    h(
      "div",
      "details",
      h("time", "", session ? moment(timeOf(first)) : date(timeOf(first))),
      authors.map((each) => h("span", "", each)),
      h(
        "span",
        "",
        `${counted(notes.length, "note")}, ${counted(group.length - notes.length, "episode")}`,
      ),
    ),
    (session ? notes : group).slice(0, PREVIEWED).map((memory) => card(memory, place)),
  );
}
