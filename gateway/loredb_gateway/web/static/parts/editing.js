// Changing memories. Each change names the version that it saw, and offers its own undoing.

import { call, hasCode } from "../api.js";
import { h } from "../dom.js";
import { commaList } from "../format.js";
import { link } from "../route.js";
import { TYPES } from "./cards.js";
import { ask, button, checkbox, field, select } from "./controls.js";
import { toast } from "./notices.js";

const LEFT_OUT = "A secret or private passage was left out.";

/** @param {Place} place @param {string} news @param {() => Promise<unknown>} undo */
export async function done(place, news, undo) {
  await place.redraw();
  toast(
    news,
    button("Undo", async () => {
      await undo();
      await place.redraw();
      toast("Undone.");
    }),
  );
}

/** @param {Place} place @param {Memory} memory @param {Json} fields @param {string} news */
export async function change(place, memory, fields, news) {
  const { record } = await call("update", {
    id: memory.id,
    expected_version: memory.version,
    ...fields,
  });
  /** @type {Json} */
  const before = { pinned: false, ...memory, importance: importanceOf(memory) };
  const undoing = Object.fromEntries(Object.keys(fields).map((name) => [name, before[name]]));
  await done(place, news, () =>
    call("update", { id: memory.id, expected_version: record.version, ...undoing }),
  );
}

/** @param {Memory} memory from a history, which alone tells unset from 0 @returns {number} */
export const importanceOf = (memory) => (memory.importance_unset ? 0.5 : memory.importance);

/** @param {Place} place @param {Memory} memory */
export function edit(place, memory) {
  const importance = h("input", {
    name: "importance",
    type: "number",
    min: 0,
    max: 1,
    step: "any",
    required: true,
    value: importanceOf(memory),
  });
  let seen = memory;
  ask(
    `Edit #${memory.id}`,
    [textFields(memory), field("Importance, 0 to 1", importance)],
    "Save",
    async (values) => {
      /** @type {Json} */
      const fields = {};
      // A text area turns CR LF into LF, which is no edit.
      if (values.data !== memory.data.replace(/\r\n?/g, "\n")) fields.data = values.data;
      if (values.tags !== memory.tags.join(", ")) fields.tags = commaList(values.tags);
      if (Number(values.importance) !== importanceOf(memory))
        fields.importance = Number(values.importance);
      if (!Object.keys(fields).length) return;
      const kept = await call("redact", fields);
      const news = kept.redacted ? `Saved. ${LEFT_OUT}` : "Saved.";
      try {
        await change(place, seen, { ...fields, ...kept.fields }, news);
      } catch (error) {
        if (!hasCode(error, "CONFLICT")) throw error;
        seen = (await call("history", { id: memory.id })).versions.at(-1);
        throw new Error(
          `It has changed meanwhile, and reads: “${seen.data.slice(0, 600)}” Save again to overwrite that.`,
        );
      }
    },
  );
}

/** @param {Place} place */
export function add(place) {
  const fields = [
    textFields(),
    field("Type", select({ name: "type" }, TYPES, null)),
    place.whoami.user && checkbox("Private", { name: "visibility", value: "private" }),
  ];
  ask("Add a memory", fields, "Add", async (values) => {
    const kept = await call("redact", { data: values.data, tags: commaList(values.tags) });
    const { record } = await call("insert", {
      ...values,
      ...kept.fields,
      namespace: place.namespace || null,
    });
    location.hash = link("memory", { id: record.id });
    if (kept.redacted) toast(`Added. ${LEFT_OUT}`);
  });
}

/** @param {Memory} [memory] */
function textFields(memory) {
  return [
    field(
      "Text",
      h("textarea", { name: "data", rows: 7, dir: "auto", required: true }, memory?.data),
    ),
    field(
      "Tags, with commas between",
      h("input", { name: "tags", value: memory?.tags.join(", ") }),
    ),
  ];
}
