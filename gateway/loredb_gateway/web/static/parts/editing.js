// The dialogs in which a memory is written.

import { call, hasCode, write } from "../api.js";
import { fill, h } from "../dom.js";
import { brief, commaList } from "../format.js";
import { link } from "../route.js";
import { TYPES } from "./cards.js";
import { importanceOf, update } from "./changes.js";
import { ask, checkbox, field, select } from "./controls.js";
import { toast } from "./notices.js";
import { chosenProject, projectField } from "./projects.js";
import { done } from "./undo.js";

const LEFT_OUT = "A secret or private passage was left out.";
const QUOTED_CHARS = 2000;

/** Asks for a memory's new text, tags and importance. @param {Place} place @param {Memory} memory from its history */
export function edit(place, memory) {
  const importance = h("input", {
    name: "importance",
    type: "number",
    min: 0,
    max: 1,
    step: "any",
    required: true,
    value: roundedImportance(memory),
  });
  const fields = [textField(memory), tagsField(memory), field("Importance, 0 to 1", importance)];
  askForEdits(place, memory, fields, () => ({}));
}

/** Asks for new text alone. @param {Place} place @param {Memory} memory @param {(memory: Memory) => Json} fieldsFor gives anything else to set */
export const reword = (place, memory, fieldsFor) =>
  askForEdits(place, memory, textField(memory), fieldsFor);

/** @param {Place} place @param {Memory} memory @param {Child} fields @param {(memory: Memory) => Json} fieldsFor */
function askForEdits(place, memory, fields, fieldsFor) {
  const theirs = h("div", "theirs");
  let seen = memory;

  /** Saves over newer versions only if they left alone what was edited. @param {Json} edits @returns {ReturnType<typeof update>} */
  async function save(edits) {
    try {
      return await update([seen], (each) => ({ ...fieldsFor(each), ...edits }));
    } catch (error) {
      if (!hasCode(error, "CONFLICT", "NOT_FOUND")) throw error;
      const before = seen;
      const latest = (await call("history", { id: memory.id, max_bytes: 1 })).versions.at(-1);
      const who = latest.editor ?? "Someone";
      if (latest.deleted)
        throw new Error(
          `${who} deleted this while you were editing, so nothing was saved. You can restore it under Deleted.`,
        );
      if (latest.version === before.version) throw error;
      seen = latest;
      const clashes = Object.keys(edits).filter(
        (name) => String(latest[name]) !== String(before[name]),
      );
      if (!clashes.length) return save(edits);
      fill(
        theirs,
        clashes.map((name) => theirValue(name, latest)),
      );
      throw new Error(
        `${who} changed this while you were editing, so nothing was saved. Save again to replace their version with yours.`,
      );
    }
  }

  ask(`Edit #${memory.id}`, [fields, theirs], "Save", async (values) => {
    const edits = editsIn(values, memory);
    if (!Object.keys(edits).length) return;
    const kept = await call("redact", edits);
    const undo = await save({ ...edits, ...kept.fields });
    return () => done(place, kept.redacted ? `Saved. ${LEFT_OUT}` : "Saved.", undo);
  });
}

/** Gives the fields of a form that differ from a memory's. @param {Record<string, string>} values @param {Memory} memory */
function editsIn({ data, tags, importance }, memory) {
  /** @type {Json} */
  const edits = {};
  // A text area turns CR LF into LF, which is no edit.
  if (data !== memory.data.replace(/\r\n?/g, "\n")) edits.data = data;
  if (tags !== undefined && tags !== memory.tags.join(", ")) edits.tags = commaList(tags);
  if (importance && Number(importance) !== roundedImportance(memory))
    edits.importance = Number(importance);
  return edits;
}

/** @param {Memory} memory */
const roundedImportance = (memory) => Number(importanceOf(memory).toFixed(2));

/** @param {string} name @param {Memory} latest */
function theirValue(name, latest) {
  return [
    h("p", "hint", name === "data" ? "Their text" : `Their ${name}`),
    h("blockquote", { class: "prose", dir: "auto" }, brief(String(latest[name]), QUOTED_CHARS)),
  ];
}

/** Asks for a new memory, and for its project. @param {Place} place */
export function add(place) {
  const isInUse = place.namespaces.some((each) => each.namespace === place.namespace);
  const isNamed = isInUse || place.params.has("ns");
  const fields = [
    textField(),
    projectField(place, {
      value: (isNamed || place.whoami.grants[0]?.namespace === place.namespace) && place.namespace,
      // Only those who use the default namespace already can add to it.
      required: !(isInUse && !place.namespace),
    }),
    tagsField(),
    field("Type", select({ name: "type" }, TYPES, null)),
    place.whoami.user && checkbox("Private", { name: "visibility", value: "private" }),
  ];
  ask("Add a memory", fields, "Add", async (values) => {
    const namespace = chosenProject(place, values.namespace);
    if (values.namespace && !namespace) throw new Error("Name a project.");
    const kept = await call("redact", { data: values.data, tags: commaList(values.tags) });
    const { record } = await write("insert", { ...values, ...kept.fields, namespace });
    location.hash = link("memory", { id: record.id, ns: namespace });
    toast(kept.redacted ? `Added. ${LEFT_OUT}` : "Added.");
  });
}

/** @param {Memory} [memory] */
function textField(memory) {
  const props = { name: "data", rows: 6, dir: "auto", required: true };
  return field("Text", h("textarea", props, memory?.data));
}

/** @param {Memory} [memory] */
const tagsField = (memory) =>
  field("Tags, with commas between", h("input", { name: "tags", value: memory?.tags.join(", ") }));
