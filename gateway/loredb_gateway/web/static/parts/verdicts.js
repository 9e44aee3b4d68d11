// What a reviewer can decide about notes. Each verdict but dropping also marks them as reviewed.

import { hasCode } from "../api.js";
import { counted } from "../format.js";
import { namespaceOf, remove, update } from "./changes.js";
import { reword } from "./editing.js";
import { detailsOf } from "./evidence.js";
import { toast } from "./notices.js";
import { isPersonal } from "./projects.js";
import { canShare, share } from "./sharing.js";
import { done } from "./undo.js";

/**
 * @typedef {object} Verdict
 * @property {string} label
 * @property {string} key
 * @property {string} [style]
 * @property {boolean} [singly] It takes one note at a time.
 * @property {(note: Memory) => boolean} [asks] It opens a dialog first.
 * @property {(place: Place, note: Memory) => boolean} suits
 * @property {(place: Place, notes: Memory[]) => unknown} give
 */

/** When each note was first marked, so that a retry sends the same request. @type {WeakMap<Memory, number>} */
const markedAt = new WeakMap();

/** @type {Verdict[]} */
export const VERDICTS = [
  {
    label: "Keep",
    key: "y",
    style: "keep",
    suits: (_, note) => isEditable(note) && !detailsOf(note).reviewed,
    give: (place, notes) => mark(place, notes, "Kept", {}),
  },
  {
    label: "Edit",
    key: "e",
    singly: true,
    asks: () => true,
    suits: (_, note) => isEditable(note),
    give: (place, [note]) => reword(place, note, reviewedBy(place)),
  },
  {
    label: "Share",
    key: "s",
    asks: (note) => isPersonal(namespaceOf(note)),
    suits: canShare,
    give: (place, notes) => share(place, notes, reviewedBy(place)),
  },
  {
    label: "Pin",
    key: "p",
    suits: (_, note) => !note.pinned,
    give: (place, notes) => mark(place, notes, "Pinned", { pinned: true }),
  },
  {
    label: "Drop",
    key: "d",
    style: "danger",
    suits: () => true,
    give: async (place, notes) => done(place, `Dropped ${named(notes)}.`, await remove(notes)),
  },
];

/** Gives a verdict, or shows the notes afresh if someone has changed them. @param {Place} place @param {Verdict} verdict @param {Memory[]} notes */
export async function decide(place, verdict, notes) {
  try {
    await verdict.give(place, notes);
  } catch (error) {
    if (!hasCode(error, "CONFLICT", "NOT_FOUND")) throw error;
    const which = notes.length > 1 ? "one of those notes" : `#${notes[0].id}`;
    toast(
      `Someone has just reviewed or changed ${which}, so nothing was done. This is how things stand now.`,
    );
    await place.redraw();
  }
}

/** @param {Place} place @param {Memory[]} notes @param {string} verb @param {Json} fields */
async function mark(place, notes, verb, fields) {
  const undo = await update(notes, (note) => ({ ...reviewedBy(place)(note), ...fields }));
  await done(place, `${verb} ${named(notes)}.`, undo);
}

/** @param {Place} place @returns {(note: Memory) => Json} the fields that mark a note as reviewed */
function reviewedBy({ whoami }) {
  return (note) => {
    if (!isEditable(note)) return {};
    if (!markedAt.has(note)) markedAt.set(note, Date.now());
    const reviewed = { user: whoami.user, time: markedAt.get(note), version: note.version + 1 };
    return { metadata: { ...note.metadata, note: { ...detailsOf(note), reviewed } } };
  };
}

/** A pinned episode counts as a note, but never changes. @param {Memory} note */
const isEditable = (note) => note.type !== "episodic";

/** @param {Memory[]} notes */
const named = (notes) => (notes.length > 1 ? counted(notes.length, "note") : `#${notes[0].id}`);
