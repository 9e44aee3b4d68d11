// The audit trail, which is a tab of the admin's view.

import { call } from "../api.js";
import { h } from "../dom.js";
import { brief, listed, moment, namespaceName, number } from "../format.js";
import { withCode } from "../parts/cards.js";
import { panel } from "../parts/controls.js";
import { paged } from "../parts/paging.js";
import { changed, link } from "../route.js";

const EVENTS = 100; // in one read
const MIN_LINES = 20; // that a page tries for, as many events may make one line
const MOST_READS = 4;
const TEXT_CHARS = 140;
const TOKEN_ID = /^[0-9a-f]{12}$/;
// What each action on memories is called, and each change that the server finds in one.
const VERBS = new Map(
  Object.entries({
    insert: "added",
    update: "changed",
    relate: "changed the links of",
    delete: "deleted",
    expire: "let expire",
    retire: "removed for good, at the end of retention,",
    erase: "erased",
    hidden: "made private",
    ended: "retired",
    resumed: "reinstated",
    tagged: "retagged",
  }),
);
// The other actions. A namespace and a subject follow them.
const DEEDS = new Map(
  Object.entries({
    erase_session: "erased a session",
    purge: "purged a namespace",
    rename: "renamed a namespace",
    export: "exported the memories",
    snapshot: "took the snapshot",
    backup: "downloaded a backup",
    curation_on: "turned curation on",
    curation_off: "turned curation off",
    llm_verdict: "acted on a verdict of",
    lead: "gave the lead of a shard to",
  }),
);

/** @typedef {Map<string, string>} Owners users' names, by the ids of their tokens */

/** @param {Place} place @returns {Promise<Child>} */
export async function audit(place) {
  const user = place.params.get("user");
  const list = h("ol", "listing audit");
  // Only the tokens in force can name those of whom release 0.1.0 recorded just an id.
  const tokens = call("token_list", {}, place.signal);
  const query = { user, end_time: place.at, limit: EVENTS, describe: true, without_upkeep: true };
  /** The event on the last line. @type {Json | undefined} */
  let last;
  /** @param {Json} event @param {Owners} owners */
  const add = (event, owners) => {
    if (last && isMoreOfTheSame(event, last)) {
      last.ids = last.ids.concat(event.ids);
      list.lastElementChild?.remove();
    } else {
      last = event;
    }
    list.append(entry(last, owners));
  };
  const more = await paged(place, "audit", async (cursor) => {
    const wanted = list.childElementCount + MIN_LINES;
    for (let reads = 0; reads < MOST_READS; reads++) {
      const [page, inForce] = await Promise.all([
        call("audit", { ...query, cursor }, place.signal),
        tokens,
      ]);
      const names = inForce.tokens.map((/** @type {Json} */ each) => [each.id, each.name]);
      for (const event of withoutSideEffects(page.events)) add(event, new Map(names));
      cursor = page.cursor;
      if (!cursor || list.childElementCount >= wanted) break;
    }
    return cursor;
  });
  const whose =
    user !== null &&
    h("p", "muted", `Only ${user}. `, h("a", { href: changed({ user: null }) }, "Show everyone"));
  const nothing = !list.hasChildNodes() && h("p", "muted", "Nothing has been done lately.");
  return [panel("Audit trail", whose, nothing || list), more];
}

/** Leaves out the links that a write has made along with something else. @param {Json[]} events */
function withoutSideEffects(events) {
  const writeOf = (/** @type {Json} */ event) => `${event.seq} ${event.time}`;
  const withMore = new Set(events.filter((each) => each.action !== "relate").map(writeOf));
  return events.filter((each) => each.action !== "relate" || !withMore.has(writeOf(each)));
}

/** Tells whether two events only add private memories, as a session's turns do, for one user. @param {Json} event @param {Json} other */
function isMoreOfTheSame(event, other) {
  const isAlike = ["user", "namespace", "collection"].every((name) => event[name] === other[name]);
  return isAlike && addsOnlyPrivate(event) && addsOnlyPrivate(other);
}

/** @param {Json} event */
function addsOnlyPrivate({ action, targets }) {
  const hasText = targets.some((/** @type {Json} */ each) => each.text);
  return action === "insert" && targets.length > 0 && !hasText;
}

/** @param {Json} event @param {Owners} owners */
function entry(event, owners) {
  const { time, namespace, collection, ids, targets } = event;
  const unlisted = new Set(ids).size - targets.length;
  const where = [namespace !== undefined && namespaceName(namespace), collection].filter(Boolean);
  return h(
    "li",
    "",
    h("time", "hint", moment(time)),
    h(
      "div",
      "",
      h(
        "p",
        "",
        actor(event.user, owners),
        ` ${deed(event, owners)}`,
        where.length > 0 && h("span", "muted", ` in ${where.join(" / ")}`),
      ),
      targets.map((/** @type {Json} */ each) => each.text && target(each, event)),
      unlisted > 0 &&
        targets.some((/** @type {Json} */ each) => each.text) &&
        h("p", "hint", `and ${number(unlisted)} more`),
    ),
  );
}

/** @param {string} user @param {Owners} owners */
function actor(user, owners) {
  if (!user) return h("strong", "", owners.size ? "The server" : "Someone");
  // A token with no name acts under its id.
  const name = TOKEN_ID.test(user) ? owners.get(user) || `The unnamed token ${user}` : user;
  return h("a", { class: "actor", href: changed({ user }) }, name);
}

/** Says what was done, and to what. @param {Json} event @param {Owners} owners */
function deed({ action, subject, subject_user, ids, targets }, owners) {
  if (action.startsWith("token_")) {
    const owner = subject_user || owners.get(subject);
    const verb = action === "token_add" ? "made" : "revoked";
    return owner ? `${verb} a token for ${owner} (${subject})` : `${verb} the token ${subject}`;
  }
  if (!ids.length) return `${DEEDS.get(action) ?? action.replaceAll("_", " ")} ${subject}`.trim();

  /** @param {Json} target */
  const verbsOf = ({ changes }) => listed((changes.length ? changes : [action]).map(verbFor));
  const byVerbs = Map.groupBy(targets, verbsOf);
  if (new Set(ids).size === targets.length)
    return listed([...byVerbs].map(([verbs, same]) => `${verbs} ${things(same)}`));
  // The server describes only the first few, which may not speak for the rest.
  return `${verbFor(action)} ${range(ids)}`;
}

/** @param {string} name of an action or a change */
const verbFor = (name) => VERBS.get(name) ?? name;

/** @param {Json[]} targets */
function things(targets) {
  const [{ id, kind, text }] = targets;
  if (targets.length === 1)
    return text ? `${kind === "episode" ? "an" : "a"} ${kind}` : `the private ${kind} #${id}`;
  const isOneKind = kind !== "memory" && targets.every((each) => each.kind === kind);
  const privacy = targets.some((each) => each.text) ? "" : "private ";
  return `${targets.length} ${privacy}${isOneKind ? `${kind}s` : "memories"}`;
}

/** @param {number[]} ids */
function range(ids) {
  const sorted = [...new Set(ids)].sort((a, b) => a - b);
  if (sorted.length === 1) return `memory #${sorted[0]}`;
  return `${number(sorted.length)} memories (#${sorted[0]} to #${sorted.at(-1)})`;
}

/** @param {Json} target @param {Json} event */
function target({ id, text }, { namespace, collection }) {
  const name = collection
    ? `#${id}`
    : h("a", { href: link("memory", { id, ns: namespace }) }, `#${id}`);
  return h("p", "target", name, " ", h("span", { dir: "auto" }, withCode(brief(text, TEXT_CHARS))));
}
