// One memory: its text, where it came from, its versions and its neighbours.

import { call, hasCode } from "../api.js";
import { h } from "../dom.js";
import { brief, counted, moment, namespaceName } from "../format.js";
import { ARCHIVED, badges, hasEnded, memoryLink, tagLink } from "../parts/cards.js";
import { importanceOf, namespaceOf, remove, restore, update } from "../parts/changes.js";
import { button, heading, panel } from "../parts/controls.js";
import { edit } from "../parts/editing.js";
import { quotations, support } from "../parts/evidence.js";
import { graph } from "../parts/graph.js";
import { withKey } from "../parts/keys.js";
import { caution, empty, toast } from "../parts/notices.js";
import { canShare, controls, share } from "../parts/sharing.js";
import { done } from "../parts/undo.js";
import { versionList } from "../parts/versions.js";
import { current, link, note } from "../route.js";

const TEXT_CHARS = 20_000;
// Why a turn is no longer given to agents, by the kind of its edge to a note.
const ENDINGS = {
  retracted_with: "It was retired along with the note that it bears out, ",
  corrected_by: "It was retired by an edit to the note that it bore out, ",
};

/** @param {Place} place */
export async function memory(place) {
  const where = { id: Number(place.params.get("id")) || 0, namespace: null };
  /** @param {string} operation @param {Json} fields */
  const ifFound = (operation, fields = {}) =>
    place
      .read(operation, { ...where, ...fields })
      .catch((error) => (hasCode(error, "NOT_FOUND") ? null : Promise.reject(error)));
  const [history, got, walk, reviewed] = await Promise.all([
    ifFound("history"),
    ifFound("get"),
    ifFound("traverse", { direction: "both" }),
    where.id && ifFound("review"),
  ]);
  // The archive's copy outlasts the history.
  const copy =
    !history && (await ifFound("get", { id: ARCHIVED + where.id, collection: "_archive" }));
  /** @type {Memory[]} */
  const all = copy
    ? [{ ...copy.record, id: where.id, deleted: true, archived: true }]
    : (history?.versions ?? []);
  const versions = all.filter((each) => each.updated <= (place.at ?? Infinity));
  const shown = versions.at(-1);
  if (!shown) {
    const why = all.length
      ? `It was first written on ${moment(all[0].updated)}.`
      : "It may have been erased, or be private to someone else.";
    return empty(`There is no memory #${where.id}${all.length ? " yet" : ""}`, [
      why,
      " ",
      h("a", { href: link("search") }, "Search instead"),
      ".",
    ]);
  }

  /** @type {Memory[]} */
  const neighbours = walk?.records.slice(1) ?? [];
  /** @type {Json[]} */
  const testimonies = (reviewed && reviewed.notes[0]?.support) || [];
  const mayWrite = place.mayWrite(namespaceOf(shown));
  const text = h("p", { class: "prose statement", dir: "auto" }, brief(shown.data, TEXT_CHARS));
  const whole = button("Show all of it", () => {
    text.replaceChildren(shown.data);
    whole.remove();
  });
  return [
    heading(
      `Memory #${shown.id}`,
      h("span", "details", badges(shown, place), shown.tags.map(tagLink)),
      mayWrite && actions(place, shown),
    ),
    warnings(shown, neighbours, place.at ?? Date.now()),
    h(
      "div",
      "two-columns",
      h(
        "div",
        "stack",
        h("div", "panel", text, shown.data.length > TEXT_CHARS && whole),
        testimonies.length > 0 &&
          panel("Evidence", quotations(testimonies, place), support(shown, place)),
        panel(
          "Neighbours",
          neighbours.length
            ? graph(shown, neighbours)
            : h(
                "p",
                "muted",
                "Nothing is linked to it. Replacements, evidence and conflicts appear here.",
              ),
        ),
        panel("Versions", await versionList(place, versions, history?.cursor, mayWrite)),
      ),
      h("div", "stack", provenance(shown, got?.record), citedCode(shown), otherMetadata(shown)),
    ),
  ];
}

/** @param {Place} place @param {Memory} memory */
function actions(place, memory) {
  const { id, pinned } = memory;
  /** Makes a button that also shows the memory afresh if it has changed. @param {string} label @param {() => unknown} action */
  const offer = (label, action, style = "", name = "") => {
    const attempt = async () => {
      try {
        await action();
      } catch (error) {
        if (hasCode(error, "CONFLICT", "NOT_FOUND")) await place.redraw();
        throw error;
      }
    };
    return button(label, attempt, style, name);
  };
  /** @param {Json} fields @param {string} news */
  const set = async (fields, news) => done(place, news, await update([memory], () => fields));
  const bringBack = async () => {
    await (memory.deleted ? restore(memory) : call("undo", { id }));
    toast(`#${id} is current again.`);
    await place.redraw();
  };
  /** @param {number} id @param {string} ns */
  const follow = (id, ns) => current().view === "memory" && note({ id, ns });
  const pin = () =>
    set({ pinned: !pinned }, pinned ? "Unpinned." : "Pinned: it comes first in every briefing.");
  const hide = () => set({ visibility: "private" }, "Made private.");
  const discard = async () => done(place, `Deleted #${id}.`, await remove([memory]));

  if (memory.deleted) return offer("Bring back", bringBack, "primary");
  return [
    hasEnded(memory, Date.now()) && offer("Bring back", bringBack, "primary"),
    memory.type !== "episodic" &&
      withKey(
        "e",
        offer("Edit", () => edit(place, memory), "", "edit"),
      ),
    offer(pinned ? "Unpin" : "Pin", pin, "", "pin"),
    canShare(place, memory)
      ? offer("Share", () => share(place, [memory], () => ({}), follow), "", "share")
      : memory.author && controls(place, memory) && offer("Make private", hide, "", "share"),
    offer("Delete", discard, "danger"),
  ];
}

/** @param {Memory} memory @param {Memory[]} neighbours @param {number} now */
function warnings(memory, neighbours, now) {
  const linked = (/** @type {string} */ kind) =>
    neighbours.filter((each) => each.traversal.via_kind === kind);
  const quoted = (/** @type {Memory} */ other) =>
    memoryLink(other.id, `#${other.id}: ${brief(other.data, 140)}`);
  const ended = hasEnded(memory, now);
  /** @type {Json[]} */
  const edges = memory.relationships ?? [];
  return [
    memory.deleted &&
      caution(
        `It was ${memory.archived ? "archived" : "deleted"} on ${moment(memory.updated)}, and no agent is given it.`,
      ),
    ended &&
      linked("supersedes").map(
        (other) =>
          other.traversal.via_direction === "in" && caution(["Replaced by ", quoted(other)]),
      ),
    ended &&
      Object.entries(ENDINGS).map(([kind, why]) =>
        edges.map((edge) => edge.kind === kind && caution([why, memoryLink(edge.to_id), "."])),
      ),
    !ended &&
      linked("conflicts").map(
        (other) => !hasEnded(other, now) && caution(["It may contradict ", quoted(other)]),
      ),
    memory.derived_by &&
      memory.metadata?.retracted &&
      caution("Some of its evidence has been retracted."),
  ];
}

/** @param {Memory} memory @param {Memory | undefined} live with its usage */
function provenance(memory, live) {
  const { session_id: session, agent_id: ns = "" } = memory;
  const facts = {
    Namespace: namespaceName(ns),
    Author: memory.author,
    "Rewritten by": memory.rewritten_by,
    "Derived by": memory.derived_by,
    Source: memory.source,
    Session: session && h("a", { href: link("timeline", { session, ns }) }, brief(session, 24)),
    Key: /\D/.test(memory.key ?? "") && memory.key, // capture's keys are digits, and say nothing
    Learned: moment(memory.created),
    "True from": memory.occurred_at && moment(memory.occurred_at),
    "True until": memory.ended_at && moment(memory.ended_at),
    Expires: memory.expires_at && moment(memory.expires_at),
    Importance: importanceOf(memory).toFixed(2),
    Confidence: memory.confidence.toFixed(2),
    Recalled: live?.recall_count !== undefined && counted(live.recall_count, "time"),
    Feedback:
      (memory.helpful || memory.unhelpful) &&
      `${memory.helpful ?? 0} helpful, ${memory.unhelpful ?? 0} not`,
  };
  return panel(
    "Provenance",
    h(
      "dl",
      "",
      Object.entries(facts).map(
        ([name, value]) => value && [h("dt", "", name), h("dd", "", value)],
      ),
    ),
  );
}

/** @param {Memory} memory */
function citedCode({ metadata }) {
  const { files, commit, branch } = metadata?.code ?? {};
  return (
    files &&
    panel(
      "Cited code",
      h(
        "ul",
        "files",
        Object.keys(files).map((path) => h("li", "", h("code", "", path))),
      ),
      commit &&
        h(
          "p",
          "muted",
          "As of ",
          h("code", "", String(commit).slice(0, 10)),
          branch && ` on ${branch}`,
        ),
    )
  );
}

/** @param {Memory} memory */
function otherMetadata({ metadata }) {
  const { code, ...rest } = metadata ?? {};
  const shown = code?.files ? rest : (metadata ?? {});
  return (
    Object.keys(shown).length > 0 &&
    h(
      "details",
      "panel",
      h("summary", "", "Metadata"),
      h("pre", "", JSON.stringify(shown, null, 2)),
    )
  );
}
