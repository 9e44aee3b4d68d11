// Search as you type. With no question, the newest memories.

import { fill, h } from "../dom.js";
import { commaList, counted } from "../format.js";
import { beginning } from "../parts/beginning.js";
import { TYPES, card, rankedCards } from "../parts/cards.js";
import { button, field, heading, liveResults, select, valuesOf } from "../parts/controls.js";
import { add } from "../parts/editing.js";
import { caution, empty, problem } from "../parts/notices.js";
import { paged } from "../parts/paging.js";
import { note } from "../route.js";

const PAGE = 30;
const MOST_ANSWERS = 1000;
const CLOSE_RELEVANCE = 0.5;
const MIN_RELEVANCE = 0.08; // as for a prompt; docs/recall.md has how often such an answer helps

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
      field(
        "Type",
        select({ name: "type" }, [["", "Any"], ["notes", "Notes"], ...TYPES], params.get("type")),
      ),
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
    ...(values.type === "notes" ? { notes: true } : { type: values.type || null }),
    tags: commaList(values.tag),
    valid_at: values.on ? Date.parse(`${values.on}T23:59:59.999`) : null,
    collection: values.in ? "_archive" : null,
  };
  const found = await (query ? answers(place, query, filter) : newest(place, filter));
  if (found) return found;
  if (query) return nothingRelevant();
  if (Object.values(values).some(Boolean)) return empty("Nothing matches", "Try fewer filters.");
  if (place.at) return empty("Nothing was known then", "Choose a later time.");
  return beginning(place);
}

const nothingRelevant = () => empty("Nothing relevant", "Try other words, or fewer filters.");

/** Shows the memories that are likely to help, and the other near ones only on request. @param {Place} place @param {string} query @param {Json} filter */
async function answers(place, query, filter) {
  const likely = h("div", "results");
  const unlikely = h("div", "results");
  const count = tally("");
  /** @type {Set<number>} */
  const seen = new Set();
  /** @type {string[]} */
  let problems = [];
  let hasCloseMatch = false;
  const load = async (wanted = PAGE) => {
    // The archive has no vectors, and so is searched by words alone.
    const reply = await place.read(filter.collection ? "search" : "recall", {
      query,
      ...filter,
      top_k: wanted,
      explain: true,
      budget_tokens: 1e6,
      without: ["duplicates"],
    });
    problems = reply.degraded_reasons ?? [];
    /** @type {Memory[]} */
    const hits = reply.records.filter((/** @type {Memory} */ hit) => !seen.has(hit.id));
    rankedCards(hits, place).forEach((card, index) => {
      seen.add(hits[index].id);
      (isRelevant(hits[index], query) ? likely : unlikely).append(card);
    });
    hasCloseMatch ||= hits.some((hit) => isRelevant(hit, query, CLOSE_RELEVANCE));
    const found = likely.childElementCount;
    fill(
      count,
      hasCloseMatch
        ? `${counted(found, "answer")}, best first`
        : `No close match, but ${counted(found, "memory", "memories")} may be related`,
    );
    // Once a page ends in nothing of use, the next has none either.
    const mayBeMore =
      reply.records.length === wanted &&
      hits.slice(-PAGE / 3).some((hit) => isRelevant(hit, query));
    return mayBeMore && wanted < MOST_ANSWERS && wanted + PAGE;
  };
  const more = await paged(place, JSON.stringify([query, filter]), load, "Show more");
  return [
    problems.length > 0 && caution(`This search may be worse than usual: ${problems.join("; ")}.`),
    likely.hasChildNodes() ? [count, likely, more] : nothingRelevant(),
    unlikely.hasChildNodes() &&
      onRequest(
        likely.hasChildNodes() ? "Show the unlikely ones too" : "Show the nearest anyway",
        unlikely,
      ),
  ];
}

/**
 * Says whether a hit is likely to help, or else has what was typed.
 *
 * The estimate is for questions, and may overlook a name or the start of a word.
 *
 * @param {Memory} hit
 * @param {string} query
 */
function isRelevant(hit, query, least = MIN_RELEVANCE) {
  const text = hit.data.toLowerCase();
  const hasEveryWord = query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
  return hasEveryWord || (hit.relevance ?? 1) >= least;
}

/** @param {string} label @param {HTMLElement} content */
function onRequest(label, content) {
  const show = () => holder.replaceWith(h("h2", "", "Unlikely to help"), content);
  /** @type {HTMLElement} */
  const holder = h("div", "more", button(label, show, "quiet"));
  return holder;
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
