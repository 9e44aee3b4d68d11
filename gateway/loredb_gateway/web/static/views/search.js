// Search as you type. With no question, the newest memories.

import { h } from "../dom.js";
import { commaList, counted } from "../format.js";
import { TYPES, card, rankedCards } from "../parts/cards.js";
import { button, field, heading, liveResults, select, valuesOf } from "../parts/controls.js";
import { add } from "../parts/editing.js";
import { caution, empty, problem } from "../parts/notices.js";
import { paged } from "../parts/paging.js";
import { note } from "../route.js";

const PAGE = 30;

/** @param {Place} place */
export async function search(place) {
  const { params } = place;
  const form = h(
    "form",
    { class: "search", role: "search" },
    h("input", {
      id: "query",
      name: "q",
      type: "search",
      value: params.get("q"),
      placeholder: "Ask a question, or name something",
      "aria-label": "Search",
      autocomplete: "off",
      autofocus: true,
    }),
    h(
      "div",
      "filters",
      field("Type", select({ name: "type" }, [["", "Any"], ...TYPES], params.get("type"))),
      field("Tags", h("input", { name: "tag", value: params.get("tag"), placeholder: "Any" })),
      field("True on", h("input", { name: "on", type: "date", value: params.get("on") })),
      field(
        "In",
        select(
          { name: "in" },
          [
            ["", "Memory"],
            ["archive", "Archive"],
          ],
          params.get("in"),
        ),
      ),
    ),
  );
  const results = h("div", "results");
  const { run, soon } = liveResults(results, () => find(place, valuesOf(form)).catch(problem));
  form.onsubmit = (event) => event.preventDefault();
  form.oninput = () => {
    note(valuesOf(form));
    soon();
  };
  await run();
  return [
    heading(
      "Search",
      "What the agents believe, and why each answer ranks where it does.",
      place.mayWrite() && button("Add a memory", () => add(place)),
    ),
    form,
    results,
  ];
}

/** @param {Place} place @param {Record<string, string>} values */
async function find(place, values) {
  const query = values.q.trim();
  const filter = {
    type: values.type || null,
    tags: commaList(values.tag),
    valid_at: values.on ? Date.parse(`${values.on}T23:59:59.999`) : null,
    collection: values.in ? "_archive" : null,
  };
  const found = await (query ? answers(place, query, filter) : newest(place, filter));
  if (found) return found;
  if (Object.values(values).some(Boolean))
    return empty("Nothing matches", "Try other words, or fewer filters.");
  if (place.at) return empty("Nothing was known then", "Choose a later time.");
  return empty(
    "No memories yet",
    "In a project’s folder, connect your agents and bring in what it already knows:",
    "loredb init",
    "loredb import .",
  );
}

/** @param {Place} place @param {string} query @param {Json} filter */
async function answers(place, query, filter) {
  // The archive has no vectors, and so is searched by words alone.
  const reply = await place.read(filter.collection ? "search" : "recall", {
    query,
    ...filter,
    top_k: PAGE,
    explain: true,
    budget_tokens: 1e6,
    without: ["duplicates"],
  });
  return (
    reply.records.length > 0 && [
      tally(`${counted(reply.records.length, "answer")}, best first`),
      reply.degraded &&
        caution(`These may be worse than usual: ${reply.degraded_reasons.join("; ")}.`),
      rankedCards(reply.records, place),
    ]
  );
}

/** @param {Place} place @param {Json} filter */
async function newest(place, filter) {
  const list = h("div", "results");
  const [{ count }, more] = await Promise.all([
    place.read("count", filter),
    paged(place, JSON.stringify(filter), async (cursor) => {
      const page = await place.read("list_memories", {
        ...filter,
        descending: true,
        limit: PAGE,
        cursor,
      });
      for (const memory of page.records) list.append(card(memory, place));
      return page.cursor;
    }),
  ]);
  return count > 0 && [tally(`${counted(count, "memory", "memories")}, newest first`), list, more];
}

/** @param {string} text */
const tally = (text) => h("p", { class: "muted", role: "status" }, text);
