// Memories by the session that they came from.

import { h } from "../dom.js";
import { counted, listed } from "../format.js";
import { card } from "../parts/cards.js";
import { heading } from "../parts/controls.js";
import { empty } from "../parts/notices.js";
import { paged } from "../parts/paging.js";
import { span, titleOf } from "../parts/sessions.js";
import { link } from "../route.js";

const SESSIONS = 20;
const MEMORIES = 50;

/** @param {Place} place */
export function timeline(place) {
  const session = place.params.get("session");
  return session ? oneSession(place, session) : allSessions(place);
}

/** @param {Place} place */
async function allSessions(place) {
  const list = h("ol", "thread");
  let total = 0;
  let outside = 0;
  const more = await paged(place, "sessions", async (cursor) => {
    const page = await place.read("sessions", { limit: SESSIONS, cursor });
    ({ total, outside } = page);
    for (const session of page.sessions) list.append(summary(place, session));
    return page.cursor;
  });
  const others = outside > 0 && [
    ` ${counted(outside, "memory belongs", "memories belong")} to no session, and `,
    h("a", { href: link("search") }, "Search"),
    ` lists ${outside === 1 ? "it" : "them"}.`,
  ];
  return [
    heading(
      "Timeline",
      "Each session, and what was learned in it. What was said is private to its author.",
    ),
    total + outside > 0 &&
      h("p", { class: "muted", role: "status" }, `${counted(total, "session")}.`, others),
    total
      ? [list, more]
      : empty(
          "No sessions yet",
          "Connect your agents, and their sessions appear here:",
          "loredb init",
        ),
  ];
}

/** @param {Place} place @param {Json} session */
function summary(place, session) {
  const href = link("timeline", { session: session.session_id });
  const hidden = session.notes - session.first_notes.length;
  return h(
    "li",
    "",
    h("h2", { dir: "auto" }, h("a", { href }, titleOf(session))),
    facts(session),
    session.first_notes.map((/** @type {Memory} */ note) => card(note, place)),
    hidden > 0 && h("a", { class: "hint", href }, `and ${counted(hidden, "more note")}`),
  );
}

/** @param {Json} session */
function facts(session) {
  const { session_id, opening, notes, episodes, others, shown_memories } = session;
  const counts = [
    episodes > 0 && counted(episodes, "episode"),
    notes > 0 && counted(notes, "note"),
    others > 0 && counted(others, "other memory", "other memories"),
  ];
  const shown = `was shown ${counted(shown_memories, "memory", "memories")}`;
  return h(
    "div",
    "details facts",
    span(session),
    opening?.author && h("span", "", opening.author),
    h("span", "counts", listed(counts.filter((each) => each !== false))),
    shown_memories > 0 && h("a", { href: link("agent", { session: session_id }) }, shown),
  );
}

/** @param {Place} place @param {string} session_id */
async function oneSession(place, session_id) {
  const list = h("div", "results");
  const load = async (cursor = "") => {
    const page = await place.read("list_memories", { session_id, limit: MEMORIES, cursor });
    for (const memory of page.records) list.append(card(memory, place));
    return page.cursor;
  };
  const [{ sessions }, more] = await Promise.all([
    place.read("sessions", { session_id }),
    paged(place, "memories", load, "Show later"),
  ]);
  const [session] = sessions;
  const back = h("a", { href: link("timeline") }, "All sessions");
  if (!session)
    return [
      heading("Session", back),
      empty("There is nothing of this session to see", "It is private to its author, or is gone."),
    ];
  return [
    heading(titleOf(session), [back, " · ", h("code", "", session_id)]),
    facts(session),
    list,
    more,
  ];
}
