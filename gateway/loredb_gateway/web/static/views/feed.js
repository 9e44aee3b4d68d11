// Changes as they are committed, above the latest memories.

import { watch } from "../api.js";
import { fill, h } from "../dom.js";
import { clock, date } from "../format.js";
import { card } from "../parts/cards.js";
import { heading } from "../parts/controls.js";
import { caution, empty, messageOf } from "../parts/notices.js";

const EARLIER = 20; // memories that the feed opens with
const KEPT = 100;
/** @type {Record<string, string>} */
const VERBS = {
  insert: "learned",
  update: "changed",
  relate: "linked",
  delete: "deleted",
  expire: "expired",
  erase: "erased",
  purge: "purged",
};

/** @param {Place} place */
export async function feed(place) {
  const list = h("div", { class: "results feed", role: "log" });
  const state = h("span", { class: "badge", role: "status" }, place.at ? "Paused" : "Live");
  const batches = watch({ namespace: place.namespace }, place.signal);
  // The watch starts first, so that nothing falls between it and the list.
  if (!place.at) await batches.next();
  const { records } = await place.read("list_memories", { descending: true, limit: EARLIER });
  for (const record of records)
    list.append(
      entry(place, {
        kind: "insert",
        id: record.id,
        time: record.created,
        user: record.editor ?? record.author,
        record,
      }),
    );

  async function follow() {
    state.className = "badge live";
    for await (const changes of batches) {
      fill(state, changes ? "Live" : "Reconnecting").classList.toggle("live", Boolean(changes));
      for (const change of changes ?? []) forget(list, change);
      for (const change of changes?.slice(-KEPT) ?? []) list.prepend(entry(place, change));
      while (list.children.length > KEPT) list.lastChild?.remove();
    }
  }
  if (!place.at)
    follow().catch((error) => {
      state.remove();
      list.before(caution(`The feed has stopped: ${messageOf(error)}`));
    });
  return [
    heading("Live feed", "What the team’s agents learn, as they learn it.", state),
    list,
    empty(
      "Nothing has happened yet",
      "Leave this open, and try:",
      'loredb remember "We ship on Tuesdays"',
    ),
  ];
}

/** What is erased must leave the screen too. @param {HTMLElement} list @param {Json} change */
function forget(list, { kind, id }) {
  if (kind === "purge") fill(list);
  if (kind === "erase")
    for (const each of list.querySelectorAll(`[data-id="${id}"]`)) each.remove();
}

/** @param {Place} place @param {Json} change */
function entry(place, { kind, id, time, user, record }) {
  let verb = VERBS[kind];
  if (record?.archived) verb = "archived";
  else if (kind === "update" && record?.ended_at) verb = "retired";
  const when = date(time) === date(Date.now()) ? clock(time) : date(time);
  return h(
    "div",
    { class: "entry", "data-id": id },
    h("div", "event", h("strong", "", verb), h("time", "", when), user && h("span", "", user)),
    record ? card(record, place) : h("p", "card muted", id ? `#${id}` : "The whole namespace"),
  );
}
