// What stands behind a note: who said it, how often, and in which words.
//
// Any writer can set a note's metadata, so none of its types is trusted.

import { h } from "../dom.js";
import { brief, counted, date, listed } from "../format.js";
import { memoryLink } from "./cards.js";

const ORIGINS = new Map([
  ["distilled", "Distilled"],
  ["stated", "In their own words"],
  ["saved", "Saved by an agent"],
  ["host", "From the agent’s memory files"],
]);
const NAMED = 5;

/** Gives `metadata.note`. @param {Memory} memory @returns {Json} */
export function detailsOf(memory) {
  const details = memory.metadata?.note;
  return details?.constructor === Object ? details : {};
}

/** @param {unknown} user @param {Place} place */
export function nameOf(user, { whoami }) {
  if ((user ?? "") === whoami.user) return "you";
  return typeof user === "string" && user ? brief(user, 40) : "someone";
}

/** Says who said a note, how it came to be one, and how often it was said. @param {Memory} note @param {Place} place */
export function support(note, place) {
  const { origin, by, people, sessions, repeats } = detailsOf(note);
  const users = Array.isArray(people) && people.length ? people : [note.author];
  const names = [...new Set(users.map((user) => nameOf(user, place)))];
  const others = names.splice(NAMED).length;
  if (others) names.push(counted(others, "other"));
  const inSessions = Number.isInteger(sessions) && sessions > 0;
  // Only a rule must be in a person’s own words. Their agent may have found anything else.
  const lead = origin === "stated" || note.metadata?.kind === "rule" ? "Said by " : "From ";
  const how = ORIGINS.get(origin);
  return h(
    "p",
    "details",
    h(
      "span",
      "",
      inSessions ? lead : "Written by ",
      h("strong", "", listed(names)),
      inSessions && ` in ${counted(sessions, "session")}`,
    ),
    Number.isInteger(repeats) &&
      repeats > 0 &&
      h(
        "span",
        "badge repeated",
        `Had to be repeated ${["once", "twice"][repeats - 1] ?? `${repeats} times`}`,
      ),
    how &&
      h(
        "span",
        "",
        how,
        origin === "distilled" && typeof by === "string" && by && ` by ${brief(by, 40)}`,
      ),
    note.rewritten_by && h("span", "", `Rewritten by ${nameOf(note.rewritten_by, place)}`),
  );
}

/** Shows the quotations that the server gave, and whose it held back. @param {Json[]} testimonies @param {Place} place */
export function quotations(testimonies, place) {
  const unquoted = testimonies.filter((each) => !each.quotations.length);
  const names = new Set(unquoted.map((each) => nameOf(each.user, place)));
  const isOwnMissing = names.delete("you") && unquoted.length === testimonies.length;
  return [
    testimonies.map((testimony) =>
      testimony.quotations.map((/** @type {Json} */ each) => quotation(each, testimony, place)),
    ),
    names.size > 0 &&
      h("p", "hint unquoted", `What ${listed([...names])} said is private to them.`),
    isOwnMissing &&
      h("p", "hint unquoted", "Your words are no longer stored, or none were quoted."),
  ];
}

/** @param {Json} quoted @param {Json} testimony @param {Place} place */
function quotation({ id, by_agent: isAgents, before, text, after }, { user, time }, place) {
  const name = nameOf(user, place);
  const [person, agent] = name === "you" ? ["You", "Your agent"] : [name, `${name}’s agent`];
  const who = isAgents ? agent : person;
  return h(
    "figure",
    "quotation",
    h("blockquote", { dir: "auto" }, before, h("mark", "", text), after),
    h("figcaption", "hint", memoryLink(id, time ? `${who}, ${date(time)}` : who)),
  );
}
