// Changes as they are committed, above all the earlier ones.

import { watch } from "../api.js";
import { fill, h } from "../dom.js";
import { clock, date } from "../format.js";
import { card } from "../parts/cards.js";
import { heading } from "../parts/controls.js";
import { detailsOf } from "../parts/evidence.js";
import { caution, empty, messageOf } from "../parts/notices.js";
import { paged } from "../parts/paging.js";

const PAGE = 50;
const MOST_ARRIVALS = 500; // with more, the feed starts again from its first page

/** @param {Place} place */
export async function feed(place) {
  const { kept } = place;
  if (!kept.has("arrivals")) kept.set("arrivals", 0);
  const list = h("div", { class: "results feed", role: "log" });
  const state = h("span", { class: "badge", role: "status" }, place.at ? "Paused" : "Live");
  /** The versions on the screen, as one may be both listed and watched. @type {Set<string>} */
  const shown = new Set();
  /** @param {Memory} version */
  const isNew = ({ id, version }) =>
    !shown.has(`${id}.${version}`) && shown.add(`${id}.${version}`);

  const batches = watch({ namespace: place.namespace, as_person: true }, place.signal);
  // The watch starts first, so that nothing falls between it and the list.
  if (!place.at) await batches.next();
  const more = await paged(place, "changes", async (cursor) => {
    // After Back, the first page also holds what had arrived above it.
    const limit = cursor ? PAGE : PAGE + kept.get("arrivals");
    const page = await place.read("list_versions", { limit, cursor });
    for (const version of page.versions) if (isNew(version)) list.append(entry(place, version));
    return page.cursor;
  });

  /** @param {Json} change */
  function show({ kind, id, record }) {
    // What is erased must leave the screen too.
    if (kind === "purge") fill(list);
    if (kind === "erase")
      for (const each of list.querySelectorAll(`[data-id="${id}"]`)) each.remove();
    if (!record || kind === "relate" || !isNew(record)) return;
    list.prepend(entry(place, { ...record, deleted: kind === "delete" || kind === "expire" }));
    kept.set("arrivals", kept.get("arrivals") + 1);
  }

  async function follow() {
    state.className = "badge live";
    for await (const changes of batches) {
      if (state.classList.contains("live") !== Boolean(changes))
        fill(state, changes ? "Live" : "Reconnecting").classList.toggle("live");
      if (kept.get("arrivals") + (changes?.length ?? 0) > MOST_ARRIVALS) {
        kept.set("arrivals", 0);
        return place.redraw();
      }
      changes?.forEach(show);
    }
  }
  if (!place.at)
    follow().catch((error) => {
      state.remove();
      list.before(caution(`The feed has stopped. ${messageOf(error)}`));
    });
  return [
    heading("Live feed", "What the team’s agents learn, as they learn it.", state),
    list,
    empty(
      "Nothing has happened yet",
      "Leave this open, and try:",
      'loredb remember "We ship on Tuesdays"',
    ),
    more,
  ];
}

/** @param {Place} place @param {Memory} version */
function entry(place, version) {
  const { id, updated, editor } = version;
  const when = date(updated) === date(Date.now()) ? clock(updated) : date(updated);
  return h(
    "div",
    { class: "entry", "data-id": id },
    h(
      "div",
      "event",
      h("strong", "", verbOf(version)),
      h("time", "", when),
      editor && h("span", "", editor),
    ),
    card(version, place),
  );
}

/** @param {Memory} version */
function verbOf(version) {
  if (version.archived) return "archived";
  if (version.deleted) return version.expires_at <= version.updated ? "expired" : "deleted";
  if (version.version === 1) return version.type === "episodic" ? "recorded" : "learned";
  if (detailsOf(version).reviewed?.version === version.version) return "reviewed";
  return version.ended_at ? "retired" : "changed";
}
