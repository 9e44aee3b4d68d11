// The current notes, a page for each area, and the documents that have been imported.

import { h } from "../dom.js";
import { counted, date, number } from "../format.js";
import { memoryLink, timeOf, withCode } from "../parts/cards.js";
import { heading } from "../parts/controls.js";
import { markup } from "../parts/markup.js";
import { caution, empty } from "../parts/notices.js";
import { paged } from "../parts/paging.js";
import { link } from "../route.js";

const FIRST_AREA = "General";
const LINKS = 40; // of the contents, at a time
const MIN_OVERVIEW_NOTES = 4;
const WIDE = "(min-width: 1061px)";

/** @typedef {{ name: string, title: string, memories: number }} Link */
/** @typedef {{ area?: string | null, document?: string | null }} Which */

/** @param {Place} place */
export async function wiki(place) {
  const { which, reply } = await open(place);
  const head = heading("Wiki", "What the team knows. Each statement links to its memory.");
  if (!reply.areas.length && !reply.documents.length)
    return [
      head,
      empty(
        "Nothing to write up yet",
        "Notes and imported documents appear here. Save a first note, or import the project’s docs:",
        'loredb remember "We ship on Tuesdays"',
        "loredb import .",
      ),
    ];

  const page = reply.page
    ? await article(place, which, reply)
    : empty("There is no such page", "Its notes may have moved to another page, or been dropped.");
  return [
    head,
    reply.capped && caution("There is more than a wiki holds, so it has the weightiest notes."),
    h("div", "wiki", await contents(place, which, reply), page),
  ];
}

/** Reads the page that the address names, or else the first. @param {Place} place @returns {Promise<{ which: Which, reply: Json }>} */
async function open(place) {
  const read = async (/** @type {Which} */ which) => ({
    which,
    reply: await place.read("wiki_page", which),
  });
  const document = place.params.get("doc");
  const area = place.params.get("area");
  if (document) return read({ document });
  if (area) return read({ area });

  const usual = await read({ area: FIRST_AREA });
  const { page, areas, documents } = usual.reply;
  if (page || !(areas.length || documents.length)) return usual;
  return read(areas.length ? { area: areas[0].name } : { document: documents[0].name });
}

/** @param {Place} place @param {Which} which @param {Json} reply */
async function contents(place, which, { areas, documents }) {
  /** @param {Link} each */
  const areaLink = ({ name, title, memories }) =>
    h(
      "a",
      { href: link("wiki", { area: name }), "aria-current": name === which.area && "page" },
      h("span", { dir: "auto" }, title),
      h("span", "muted", number(memories)),
    );
  /** @param {Link} each */
  const documentLink = ({ name, title }) => {
    const folderEnd = title.lastIndexOf("/") + 1;
    return h(
      "a",
      { href: link("wiki", { doc: name }), "aria-current": name === which.document && "page" },
      h("span", "", h("span", "muted", title.slice(0, folderEnd)), title.slice(folderEnd)),
    );
  };
  return h(
    "details",
    { class: "contents", open: matchMedia(WIDE).matches },
    h("summary", "", "Contents"),
    await linkList(place, "Notes", areas, areaLink),
    await linkList(place, "Documents", documents, documentLink),
  );
}

/** @param {Place} place @param {string} title @param {Link[]} links @param {(each: Link) => Node} draw */
async function linkList(place, title, links, draw) {
  const list = h("nav", { "aria-label": title });
  const load = async (start = 0) => {
    list.append(...links.slice(start, start + LINKS).map(draw));
    return start + LINKS < links.length && start + LINKS;
  };
  const more = await paged(place, title, load, `More ${title.toLowerCase()}`);
  return links.length > 0 && [h("p", "hint", title), list, more];
}

/** @param {Place} place @param {Which} which @param {Json} first the first stretch of the page */
async function article(place, which, first) {
  const body = h("div", "entries");
  /** @type {string[]} */
  let headings = [];
  const load = async (offset = 0) => {
    const reply = offset ? await place.read("wiki_page", { ...which, offset }) : first;
    for (const entry of reply.entries) {
      body.append(...newHeadings(headings, entry.headings));
      headings = entry.headings;
      if (which.document) body.append(section(entry));
      else listAtTheEnd(body).append(statement(entry));
    }
    return reply.next_offset;
  };
  const more = await paged(place, "page", load, "Read on");
  const { title, memories } = first.page;
  return h(
    "article",
    which.document ? "panel document" : "panel area",
    h("h2", { dir: "auto" }, title),
    first.overview && overview(first.overview),
    body,
    more,
    which.area && !first.overview && memories >= MIN_OVERVIEW_NOTES && howToGetAnOverview(place),
  );
}

/** Gives those of an entry's headings that the entry before it does not stand under. @param {string[]} before @param {string[]} headings */
function newHeadings(before, headings) {
  const firstNew = headings.findIndex((text, depth) => text !== before[depth]);
  const levels = /** @type {const} */ (["h3", "h4", "h5", "h6"]);
  const all = headings.map((text, depth) =>
    h(levels[Math.min(depth, levels.length - 1)], { dir: "auto" }, withCode(text)),
  );
  return firstNew < 0 ? [] : all.slice(firstNew);
}

/** @param {HTMLElement} body */
function listAtTheEnd(body) {
  const last = body.lastElementChild;
  return last?.tagName === "UL" ? last : body.appendChild(h("ul", "statements"));
}

/** @param {Json} overview */
function overview({ sentences, runner, time, is_behind }) {
  const prose = sentences.map((/** @type {Json} */ { text, notes }) => [
    withCode(text),
    h("small", "citations", notes.map(citation)),
    " ",
  ]);
  // A runner may be a whole shell command, or only the option by which its answer came.
  const writer = /^\w[\w.:/-]{0,40}$/.test(runner) ? runner : "a model";
  return h(
    "section",
    { class: "overview", "aria-label": "Overview" },
    h("p", { dir: "auto" }, prose),
    h(
      "p",
      "hint",
      `Written by ${writer} on ${date(time)}, from this page’s shared notes.`,
      is_behind && " The page has changed since.",
    ),
  );
}

/** @param {number} id */
const citation = (id) => [" ", memoryLink(id)];

/** @param {Place} place */
const howToGetAnOverview = (place) =>
  place.mayWrite() &&
  h("p", "hint", withCode("`loredb distil` has your model write an overview of the shared notes."));

/** @param {Json} entry */
function statement({ body, records: [note], is_cut }) {
  const sessions = note.metadata?.note?.sessions;
  const facts = [
    date(timeOf(note)),
    note.author,
    note.rewritten_by && `rewritten by ${note.rewritten_by}`,
    Number.isInteger(sessions) && sessions > 1 && `said in ${counted(sessions, "session")}`,
    note.source,
    is_cut && "cut short here",
  ];
  return h(
    "li",
    "",
    h("div", { class: "markup", dir: "auto" }, markup(body)),
    h(
      "p",
      "details",
      memoryLink(note.id),
      note.pinned && h("span", "badge pinned", "pinned"),
      note.visibility === "private" && h("span", "badge private", "only you"),
      h("span", "", facts.filter(Boolean).join(" · ")),
    ),
  );
}

/** @param {Json} entry */
function section({ body, records, is_cut }) {
  /** @type {Memory[]} */
  const parts = records;
  const editors = new Set(parts.flatMap((part) => part.rewritten_by ?? []));
  return h(
    "div",
    "section",
    h("div", { class: "markup", dir: "auto" }, markup(body)),
    h(
      "p",
      "details",
      parts.map((part) => memoryLink(part.id)),
      parts.some((part) => part.visibility === "private") && h("span", "badge private", "only you"),
      [...editors].map((editor) => h("span", "", `rewritten by ${editor}`)),
      is_cut && h("span", "", "cut short here"),
    ),
  );
}
