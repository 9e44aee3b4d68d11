// The memories that have been deleted, have expired or were archived, to restore from.

import { h } from "../dom.js";
import { moment } from "../format.js";
import { card } from "../parts/cards.js";
import { remove, restore } from "../parts/changes.js";
import { button, heading, tabs } from "../parts/controls.js";
import { nameOf } from "../parts/evidence.js";
import { empty } from "../parts/notices.js";
import { paged } from "../parts/paging.js";
import { done, undoButton } from "../parts/undo.js";
import { link } from "../route.js";

const PAGE = 30;

/** @param {Place} place */
export async function deleted(place) {
  const onlyNotes = place.params.get("show") === "notes";
  const list = h("div", "results");
  const more = await paged(place, "deleted", async (cursor) => {
    const page = await place.read("list_versions", {
      deleted: true,
      notes: onlyNotes,
      limit: PAGE,
      cursor,
    });
    for (const memory of page.versions) list.append(card(memory, place, howItWent(place, memory)));
    return page.cursor;
  });
  return [
    heading(
      "Deleted",
      "No agent is given these. Each can be restored for as long as the server keeps history.",
      undoButton(place),
    ),
    tabs("Deleted memories", [
      [link("deleted"), "Everything", !onlyNotes],
      [link("deleted", { show: "notes" }), "Notes", onlyNotes],
    ]),
    list.hasChildNodes()
      ? [list, more]
      : empty(
          "Nothing is deleted",
          "What you drop or delete waits here, in case you want it back.",
        ),
  ];
}

/** @param {Place} place @param {Memory} memory its deletion */
function howItWent(place, memory) {
  let how = memory.editor ? `Deleted by ${nameOf(memory.editor, place)}` : "Deleted";
  if (memory.archived) how = "Archived";
  else if (memory.expires_at <= memory.updated) how = "Expired";
  const bringBack = async () => {
    const restored = await restore(memory);
    await done(place, `Restored #${memory.id}.`, () => remove([restored]));
  };
  return h(
    "div",
    "went",
    h("p", "hint", h("span", "", how), h("time", "", moment(memory.updated))),
    place.mayWrite() && button("Restore", bringBack),
  );
}
