// The current decisions, conventions, gotchas and procedures, a page for each area.

import { h } from "../dom.js";
import { date, number } from "../format.js";
import { memoryLink, timeOf } from "../parts/cards.js";
import { heading } from "../parts/controls.js";
import { caution, empty } from "../parts/notices.js";
import { link } from "../route.js";

/** @typedef {{ area: string, sections: { title: string, records: Memory[] }[] }} Page */

/** @param {Place} place */
export async function wiki(place) {
  const reply = await place.read("wiki");
  /** @type {Page[]} */
  const pages = reply.pages;
  const open = pages.find((page) => page.area === place.params.get("area")) ?? pages[0];
  const head = heading(
    "Wiki",
    reply.profile || "Made from the team’s current memories. Each line cites its source.",
  );
  if (!open)
    return [
      head,
      empty(
        "Nothing to write up yet",
        "The team’s notes appear here. Save a first one:",
        'loredb remember "We ship on Tuesdays"',
      ),
    ];

  const contents = pages.map((page) =>
    h(
      "a",
      { href: link("wiki", { area: page.area }), "aria-current": page === open && "page" },
      h("span", "", page.area),
      h("span", "muted", number(page.sections.flatMap((each) => each.records).length)),
    ),
  );
  const sections = open.sections.map(({ title, records }) => [
    h("h3", "", title),
    h("ul", "", records.map(line)),
  ]);
  return [
    head,
    reply.capped && caution("There are more memories than a wiki holds, so it has the weightiest."),
    h(
      "div",
      "wiki",
      h("nav", { "aria-label": "Areas" }, contents),
      h("article", "panel", h("h2", "", open.area), sections),
    ),
  ];
}

/** @param {Memory} memory */
function line(memory) {
  const rewritten = memory.rewritten_by && `rewritten by ${memory.rewritten_by}`;
  const parts = [date(timeOf(memory)), memory.author, rewritten, memory.source];
  const source = parts.filter(Boolean).join(" · ");
  return h(
    "li",
    "",
    h("span", { class: "prose", dir: "auto" }, memory.data),
    " ",
    h("small", "muted", memoryLink(memory.id), ` · ${source}`),
  );
}
