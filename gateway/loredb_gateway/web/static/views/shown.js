// What each past session was shown, which is a tab of the agent's view.

import { h } from "../dom.js";
import { counted, moment } from "../format.js";
import { memoryLink, withCode } from "../parts/cards.js";
import { empty } from "../parts/notices.js";
import { paged } from "../parts/paging.js";
import { span, titleOf } from "../parts/sessions.js";
import { link } from "../route.js";

const SESSIONS = 20;
const INJECTIONS = 10;
const OCCASIONS = new Map([
  ["session start", "The briefing"],
  ["prompt", "With a prompt"],
  ["command", "Before a command"],
  ["file", "On opening a file"],
]);
const NO_RECORD =
  "The hook reports what it injects with each turn that it captures, and that is kept for 90 " +
  "days. An imported session has no such record.";

/** @param {Place} place @returns {Promise<Child>} */
export async function pastSessions(place) {
  const list = h("ul", "panel listing");
  const more = await paged(place, "sessions", async (cursor) => {
    const page = await place.read("sessions", { own: true, limit: SESSIONS, cursor });
    list.append(...page.sessions.map(line));
    return page.cursor;
  });
  if (!list.hasChildNodes())
    return empty("You have no sessions here yet", "Connect your agents:", "loredb init");
  return [h("p", "hint", NO_RECORD), list, more];
}

/** @param {Json} session */
function line(session) {
  const { session_id, shown_memories, shown_tokens } = session;
  const title = titleOf(session);
  const size = `${counted(shown_memories, "memory", "memories")}, ${counted(shown_tokens, "token")}`;
  return h(
    "li",
    "",
    h(
      "p",
      { dir: "auto" },
      shown_memories ? h("a", { href: link("agent", { session: session_id }) }, title) : title,
    ),
    h("p", "details", span(session), h("span", "", shown_memories ? size : "nothing recorded")),
  );
}

/** @param {Place} place @param {string} session_id @returns {Promise<Child>} */
export async function pastSession(place, session_id) {
  const [shown, { sessions }] = await Promise.all([
    place.read("shown", { session_id }),
    place.read("sessions", { session_id }),
  ]);
  /** @type {Json[]} */
  const injections = shown.injections.filter(
    (/** @type {Json} */ each) => !place.at || each.time <= place.at,
  );
  if (!injections.length) return empty("Nothing is recorded of this session", NO_RECORD);

  const list = h("div", "results");
  const load = async (start = 0) => {
    list.append(...injections.slice(start, start + INJECTIONS).map((each) => block(each, shown)));
    return start + INJECTIONS < injections.length && start + INJECTIONS;
  };
  const more = await paged(place, "injections", load, "Show later");
  const title = sessions.length ? titleOf(sessions[0]) : "The session";
  const turns = h("a", { href: link("timeline", { session: session_id }) }, title);
  return [h("h2", { dir: "auto" }, turns), list, more];
}

/** @param {Json} injection @param {Json} shown */
function block({ time, occasion, memories, tokens }, shown) {
  return h(
    "section",
    "panel",
    h(
      "div",
      "",
      h("h3", "", OCCASIONS.get(occasion) ?? `On “${occasion}”`),
      h("p", "hint", `${moment(time)} · ${counted(tokens, "token")}`),
    ),
    h(
      "ul",
      "listing",
      memories.map((/** @type {Json} */ version) => asShown(version, shown)),
    ),
  );
}

/** Shows a memory as the session had it, and what has become of it. @param {Json} version @param {Json} shown */
function asShown({ id, updated }, { records, edited, withdrawn }) {
  const record = records.find(
    (/** @type {Memory} */ each) => each.id === id && each.updated === updated,
  );
  if (!record) return h("li", "muted", `#${id} has since been removed for good, or made private.`);
  return h(
    "li",
    "",
    h("p", { dir: "auto" }, withCode(record.data)),
    h(
      "p",
      "details",
      memoryLink(id),
      record.type === "episodic" && h("span", "", "how your last session began"),
      edited.includes(id) && h("span", "badge changed", "edited since"),
      withdrawn.includes(id) && h("span", "badge retired", "dropped or retired since"),
    ),
  );
}
