// What the hook puts in front of the model: at a session's start, for any prompt, and in the past.

import { h } from "../dom.js";
import { brief, counted, listed } from "../format.js";
import { memoryLink, rankedCards, withCode } from "../parts/cards.js";
import { field, heading, liveResults, panel, tabs } from "../parts/controls.js";
import { caution, empty, problem } from "../parts/notices.js";
import { link, note } from "../route.js";
import { pastSession, pastSessions } from "./shown.js";

const MISSED_CHARS = 300;
const NOTE_LABEL = /(?<=^- \[)#(\d+)/m;
/** @type {Record<string, string>} */
const REASONS = {
  superseded: "A newer note replaces it",
  unlikely: "It is not likely enough to help",
  duplicate: "A better note says the same",
  budget: "No room was left",
};
// By the factor of a note's worth: what it means when that is below its limit.
/** @type {[string, number, string][]} */
const HANDICAPS = [
  ["scope", 1, "holds in one area only"],
  ["age", 0.7, "has not come up lately"],
  ["batch", 1, "was stored with many others at once"],
  ["importance", 0.5, "has a low importance"],
  ["support", 1.01, "was said only once"],
];

/** @param {Place} place */
export async function agent(place) {
  const session = place.params.get("session");
  const isPast = Boolean(session) || place.params.get("tab") === "past";
  const content = session ? pastSession(place, session) : (isPast ? pastSessions : now)(place);
  return [
    heading(
      "What does the agent see?",
      "What the hook would give your agent now, and what it gave.",
    ),
    tabs("Sessions", [
      [link("agent"), "A new session", !isPast],
      [link("agent", { tab: "past" }), "Your past sessions", isPast],
    ]),
    await content,
  ];
}

/** @param {Place} place */
async function now(place) {
  const prompt = h(
    "textarea",
    { rows: 2, dir: "auto", placeholder: "Leave this empty to see the briefing", autofocus: true },
    place.params.get("prompt"),
  );
  const results = h("div", "results");
  const { run, soon } = liveResults(results, () => preview(place, prompt.value).catch(problem));
  prompt.oninput = () => {
    note({ prompt: prompt.value });
    soon();
  };
  await run();
  return [field("Prompt", prompt), results];
}

/** @param {Place} place @param {string} prompt */
async function preview(place, prompt) {
  const { context, tokens, records, missed, ...reply } = await place.read("preview", { prompt });
  const isBriefing = !prompt.trim();
  const size = `${counted(records.length, "memory", "memories")}, ${counted(tokens, "token")} at most`;
  const injected = panel(
    isBriefing ? `The briefing: ${size}` : `With this prompt: ${size}`,
    h("pre", "context", withLinks(context)),
    h(
      "p",
      "hint",
      "In a checkout, the hook also marks notes whose code has changed, and leaves out what the ",
      "session has already.",
    ),
  );
  return [
    reply.degraded &&
      caution(`This may be worse than usual: ${reply.degraded_reasons.join("; ")}.`),
    context ? injected : nothingInjected(prompt),
    isBriefing && !records.length && noNotes(),
    !isBriefing && rankedCards(records, place),
    missed.length > 0 &&
      panel(
        "What just missed it",
        isBriefing && h("p", "hint", "A search still finds these. Pin one to put it first."),
        h("ul", "listing", missed.map(missedNote)),
      ),
  ];
}

/** Makes a link of each note's number, and changes no character. @param {string} context */
const withLinks = (context) =>
  context.split(NOTE_LABEL).map((part, index) => (index % 2 ? memoryLink(Number(part)) : part));

/** @param {string} prompt */
const nothingInjected = (prompt) =>
  empty("Nothing would be injected", [
    "No note is likely enough to help, as with most prompts. ",
    h("a", { href: link("search", { q: prompt }) }, "Search for it"),
    ".",
  ]);

const noNotes = () =>
  empty(
    "There are no notes yet",
    "A briefing is made of them. Save a first one:",
    'loredb remember "We ship on Tuesdays"',
  );

/** @param {Json} missed */
function missedNote({ record, reason, rank, relevance }) {
  const why = [REASONS[reason] ?? reason];
  if (relevance !== undefined) why.push(`its chance of helping is ${Math.round(100 * relevance)}%`);
  else if (reason === "budget") why.push(standing(record, rank));
  return h(
    "li",
    "",
    h("p", { dir: "auto" }, withCode(brief(record.data, MISSED_CHARS))),
    h("p", "details", memoryLink(record.id), h("span", "", `${why.join(": ")}.`)),
  );
}

/** Says where a note ranks, and what holds it back. @param {Memory} record @param {number} rank */
function standing({ explain }, rank) {
  const handicaps = HANDICAPS.filter(([factor, limit]) => explain?.parts[factor] < limit);
  const causes = listed(handicaps.map(([, , words]) => words));
  return causes ? `it is number ${rank}, as it ${causes}` : `it is number ${rank}`;
}
