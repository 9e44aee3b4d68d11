// A session as the timeline and the agent's view name it.

import { h } from "../dom.js";
import { brief, clock, date, moment } from "../format.js";

const TITLE_CHARS = 100;

/** Names a session by its first turn, where the reader may see that. @param {Json} session */
export function titleOf({ session_id, opening }) {
  if (opening?.type !== "episodic" || opening.derived_by)
    return opening?.author ? `A session by ${opening.author}` : `Session ${brief(session_id, 24)}`;
  const said = opening.data.replace(/^(user|assistant|plan that the user approved): /, "");
  const words = said.replace(/<\/?pasted>/g, "").trim();
  // A plan begins with a title of its own.
  const line = /^#+ (.+)/.exec(words)?.[1] ?? words.replace(/\s+/g, " ");
  return brief(line, TITLE_CHARS) || `Session ${brief(session_id, 24)}`;
}

/** Says when a session began and ended. @param {Json} session */
export function span({ first_time, last_time }) {
  const start = moment(first_time);
  if (start === moment(last_time)) return h("time", "", start);
  const isOneDay = date(first_time) === date(last_time);
  return h("time", "", `${start} to ${isOneDay ? clock(last_time) : moment(last_time)}`);
}
