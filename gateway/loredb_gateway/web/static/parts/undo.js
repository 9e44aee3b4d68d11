// Saying what was done, and taking it back. Each view remembers its own last changes.

import { hasCode } from "../api.js";
import { button } from "./controls.js";
import { withKey } from "./keys.js";
import { toast } from "./notices.js";

/** @typedef {{ news: string, undo: () => Promise<unknown> }} Step */

const MOST_STEPS = 100;

/** @param {Place} place @returns {Step[]} the latest last */
function stepsOf({ kept }) {
  if (!kept.has("steps")) kept.set("steps", []);
  return kept.get("steps");
}

/** Shows the view as a change has left it, and offers to undo that. @param {Place} place @param {string} news @param {Step["undo"]} undo */
export async function done(place, news, undo) {
  const steps = stepsOf(place);
  steps.push({ news, undo });
  if (steps.length > MOST_STEPS) steps.shift();
  toast(news, undoButton(place));
  await place.redraw();
}

/** Gives a button that undoes the view's last change, if there is one. @param {Place} place */
export function undoButton(place) {
  return (
    stepsOf(place).length > 0 &&
    withKey(
      "u",
      button("Undo", () => undoLast(place)),
    )
  );
}

/** @param {Place} place */
async function undoLast(place) {
  const steps = stepsOf(place);
  const step = steps.pop();
  if (!step) return;
  try {
    await step.undo();
    toast("Undone.");
  } catch (error) {
    if (!hasCode(error, "CONFLICT", "NOT_FOUND")) {
      steps.push(step); // to be tried again
      throw error;
    }
    toast(`“${step.news}” cannot be undone, as someone has changed it since.`);
  }
  await place.redraw();
}
