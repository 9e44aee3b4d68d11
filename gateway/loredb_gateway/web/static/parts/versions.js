// A memory's versions, newest first, each with what it changed.

import { call } from "../api.js";
import { h } from "../dom.js";
import { brief, edgeName, moment } from "../format.js";
import { memoryLink } from "./cards.js";
import { importanceOf, update } from "./changes.js";
import { button } from "./controls.js";
import { difference } from "./diff.js";
import { detailsOf } from "./evidence.js";
import { paged } from "./paging.js";
import { done } from "./undo.js";

const PAGE = 20;

/** @param {Place} place @param {Memory[]} versions oldest first @param {number | undefined} cursor of the history, if there are earlier ones @param {boolean} mayWrite */
export async function versionList(place, versions, cursor, mayWrite) {
  const unshown = [...versions];
  const latest = versions[versions.length - 1];
  const list = h("ol", "thread");
  const more = await paged(place, "versions", async () => {
    // One more than a page is needed, as each version is compared with the one before.
    while (cursor && unshown.length <= PAGE) {
      const earlier = await call("history", { id: latest.id, cursor }, place.signal);
      unshown.unshift(...earlier.versions);
      cursor = earlier.cursor;
    }
    for (let count = 0; count < PAGE && unshown.length; count++) {
      const version = /** @type {Memory} */ (unshown.pop());
      const before = unshown.at(-1);
      // A link to someone else's private memory makes a version in which nothing shows.
      if (changes(before, version).some(Boolean)) list.append(item(version, before));
    }
    return unshown.length;
  });
  return [list, more];

  /** @param {Memory} version @param {Memory | undefined} before */
  function item(version, before) {
    const isRewritten = version.data !== before?.data;
    const mayRestore = mayWrite && isRewritten && !latest.deleted && version.data !== latest.data;
    const restore = async () => {
      const undo = await update([latest], () => ({ data: version.data }));
      await done(place, `Restored version ${version.version}.`, undo);
    };
    return h(
      "li",
      "",
      h(
        "div",
        "details",
        h("strong", "", `v${version.version}`),
        h("time", "", moment(version.updated)),
        changes(before, version).map((each) => each && h("span", "", each)),
        mayRestore && button("Restore this text", restore, "quiet"),
      ),
      isRewritten && before && difference(before.data, version.data),
      !before && version.data !== latest.data && h("p", "prose", brief(version.data, 600)),
    );
  }
}

/** @param {Memory | undefined} before @param {Memory} now @returns {Child[]} */
function changes(before, now) {
  // Release 0.1.0 recorded only who wrote each text, as its author.
  const editor = now.editor ?? (now.data !== before?.data && now.author);
  const by = editor ? ` by ${editor}` : "";
  if (now.deleted) return [`${now.archived ? "archived" : "deleted"}${by}`];
  if (!before || before.deleted) return [`${before ? "brought back" : "written"}${by}`];
  const differs = (/** @type {string} */ name) =>
    JSON.stringify(before[name]) !== JSON.stringify(now[name]);
  const found = [
    differs("data") && `rewritten${by}`,
    differs("tags") && `tags: ${now.tags.join(", ") || "none"}`,
    differs("importance") && `importance ${importanceOf(now).toFixed(2)}`,
    differs("confidence") && `confidence ${now.confidence.toFixed(2)}`,
    differs("visibility") && `made ${now.visibility}`,
    differs("pinned") && (now.pinned ? "pinned" : "unpinned"),
    differs("ended_at") && (now.ended_at ? "retired" : "current again"),
    differs("helpful") && "found helpful",
    differs("unhelpful") && "found unhelpful",
    differs("metadata") && metadataChange(before, now),
    ...edgesOnlyIn(now, before).map((edge) => [`${edgeName(edge.kind)} `, memoryLink(edge.to_id)]),
    ...edgesOnlyIn(before, now).map((edge) => [
      `no longer ${edgeName(edge.kind)} `,
      memoryLink(edge.to_id),
    ]),
  ];
  return [...found, found.some(Boolean) && !differs("data") && by.trim()];
}

/** @param {Memory} before @param {Memory} now */
function metadataChange(before, now) {
  const [was, is] = [before, now].map(detailsOf);
  if (is.sessions > was.sessions) return "said again";
  if (is.reviewed?.time !== was.reviewed?.time) return is.reviewed ? "reviewed" : "back in review";
  return "new metadata";
}

/** @param {Memory} one @param {Memory} other */
function edgesOnlyIn(one, other) {
  const name = (/** @type {Json} */ edge) => `${edge.to_id} ${edge.kind}`;
  const known = new Set(other.relationships?.map(name));
  return /** @type {Json[]} */ (one.relationships ?? []).filter((edge) => !known.has(name(edge)));
}
