// A memory's versions, newest first, each with what it changed.

import { h } from "../dom.js";
import { brief, edgeName, moment } from "../format.js";
import { memoryLink } from "./cards.js";
import { button } from "./controls.js";
import { difference } from "./diff.js";
import { change, importanceOf } from "./editing.js";

const SHOWN = 50;

/** @param {Place} place @param {Memory[]} versions oldest first @param {boolean} mayWrite */
export function versionList(place, versions, mayWrite) {
  const latest = versions[versions.length - 1];
  const first = Math.max(versions.length - SHOWN, 0);
  const items = versions.slice(first).map((version, offset) => {
    const before = versions[first + offset - 1];
    const rewritten = version.data !== before?.data;
    const restore = () =>
      change(place, latest, { data: version.data }, `Restored version ${version.version}.`);
    return h(
      "li",
      "",
      h(
        "div",
        "details",
        h("strong", "", `v${version.version}`),
        h("time", "", moment(version.updated)),
        changes(before, version).map((each) => each && h("span", "", each)),
        mayWrite &&
          rewritten &&
          !latest.deleted &&
          version.data !== latest.data &&
          button("Restore this text", restore, "quiet"),
      ),
      rewritten &&
        (before
          ? difference(before.data, version.data)
          : version !== latest && h("p", "prose", brief(version.data, 600))),
    );
  });
  return [
    h("ol", "thread", items.reverse()),
    first > 0 && h("p", "muted", `And ${first} earlier: see loredb history ${latest.id}.`),
  ];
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
  return [
    differs("data") && `rewritten${by}`,
    differs("tags") && `tags: ${now.tags.join(", ") || "none"}`,
    differs("importance") && `importance ${importanceOf(now).toFixed(2)}`,
    differs("confidence") && `confidence ${now.confidence.toFixed(2)}`,
    differs("visibility") && `made ${now.visibility}`,
    differs("pinned") && (now.pinned ? "pinned" : "unpinned"),
    differs("ended_at") && (now.ended_at ? "retired" : "current again"),
    differs("metadata") && "new metadata",
    ...edgesOnlyIn(now, before).map((edge) => [`${edgeName(edge.kind)} `, memoryLink(edge.to_id)]),
    ...edgesOnlyIn(before, now).map((edge) => [
      `no longer ${edgeName(edge.kind)} `,
      memoryLink(edge.to_id),
    ]),
    !differs("data") && by.trim(),
  ];
}

/** @param {Memory} one @param {Memory} other */
function edgesOnlyIn(one, other) {
  const name = (/** @type {Json} */ edge) => `${edge.to_id} ${edge.kind}`;
  const known = new Set(other.relationships?.map(name));
  return /** @type {Json[]} */ (one.relationships ?? []).filter((edge) => !known.has(name(edge)));
}
