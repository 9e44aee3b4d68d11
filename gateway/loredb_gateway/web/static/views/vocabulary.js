// The project's synonyms and abbreviations, which searches take for one another.

import { call } from "../api.js";
import { h } from "../dom.js";
import { commaList } from "../format.js";
import { restore } from "../parts/changes.js";
import { ask, button, checkbox, field, heading } from "../parts/controls.js";
import { nameOf } from "../parts/evidence.js";
import { caution, empty, toast } from "../parts/notices.js";
import { pagedTable } from "../parts/paging.js";
import { done, undoButton } from "../parts/undo.js";
import { link } from "../route.js";

/** @param {Place} place */
export async function vocabulary(place) {
  const { namespace } = place;
  const { entries } = await call("vocabulary_list", { namespace }, place.signal);
  /** @param {Json} entry */
  const cells = (entry) => [
    h("a", { href: link("memory", { id: entry.id }), dir: "auto" }, entry.term),
    entry.synonyms.join(", "),
    originOf(entry, place),
    place.mayWrite() &&
      h(
        "div",
        "actions",
        button("Edit", () => edit(place, entry)),
        button("Remove", () => remove(place, entry)),
      ),
  ];
  const headings = ["Term", "Synonyms", "Origin", "Actions"];
  return [
    heading(
      "Vocabulary",
      "A search for any of an entry’s phrases also finds the others.",
      undoButton(place),
      place.mayWrite() && button("Add a term", () => edit(place), "primary"),
    ),
    Boolean(place.at) && caution("This is today’s vocabulary. Each term links to its history."),
    entries.length
      ? h("div", "panel", await pagedTable(place, headings, entries, cells))
      : empty(
          "There are no terms yet",
          "Add one here, or try:",
          "loredb vocabulary set k8s kubernetes",
        ),
  ];
}

/** @param {Json} entry @param {Place} place */
function originOf({ learned, author, visibility }, place) {
  let origin = learned ? "Learned" : "Set";
  if (author) origin += ` ${learned ? "from" : "by"} ${nameOf(author, place)}`;
  return visibility === "private" ? `${origin}, private` : origin;
}

/** Asks for a new entry, or for the synonyms of one that exists. @param {Place} place @param {Json} [entry] */
function edit(place, entry) {
  const term = { name: "term", value: entry?.term, required: true, readonly: Boolean(entry) };
  const synonyms = { name: "synonyms", value: entry?.synonyms.join(", "), required: true };
  const fields = [
    field("Term", h("input", term)),
    field("Synonyms, with commas between", h("input", synonyms)),
    !entry && checkbox("Only in my own searches", { name: "private" }),
  ];
  ask(entry ? "Edit a term" : "Add a term", fields, "Save", async (values) => {
    const phrases = { term: values.term, synonyms: commaList(values.synonyms) };
    const checked = await call("redact", { data: phrases.term, tags: phrases.synonyms });
    if (checked.redacted) throw new Error("One of these phrases looks like a secret.");
    const visibility = entry?.visibility ?? (values.private ? "private" : "shared");
    await call("vocabulary_set", { namespace: place.namespace, visibility, ...phrases });
    toast("Saved.");
    return () => place.redraw();
  });
}

/** @param {Place} place @param {Json} entry */
async function remove(place, { term }) {
  const { entries } = await call("vocabulary_remove", { namespace: place.namespace, term });
  await done(place, `Removed “${term}”.`, () => Promise.all(entries.map(restore)));
}
