// Running what a person asks for exactly once, and saying plainly when it fails.
//
// An action names the value that it wants, such as `pinned: true`, and the version that it saw.
// It sends that with `write` from api.js, which makes a retry safe.

import { messageOf, toast } from "./notices.js";

/**
 * Runs an action, unless its control is still busy with the last one.
 *
 * The control is marked as disabled and not made so, as that would take the focus from it.
 *
 * @param {HTMLElement} control
 * @param {() => unknown} action
 * @param {(message: string) => unknown} report is told of a failure
 */
export async function once(control, action, report = toast) {
  if (control.ariaBusy) return;
  control.ariaBusy = "true";
  control.ariaDisabled = "true";
  try {
    await action();
  } catch (error) {
    if (!wasAbandoned(error)) report(messageOf(error));
  } finally {
    control.ariaBusy = null;
    control.ariaDisabled = null;
  }
}

/**
 * Drops the second click of a double click on a button or a link.
 *
 * By then a quick action has ended, and another control may lie under the pointer.
 */
export function ignoreDoubleClicks() {
  /** @param {MouseEvent} event */
  const drop = (event) => {
    const target = /** @type {Element} */ (event.target);
    if (event.detail < 2 || !target.closest("button, a")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", drop, { capture: true });
}

/** Tells whether a read was cut short because its view was left. @param {unknown} error */
const wasAbandoned = (error) => error instanceof DOMException && error.name === "AbortError";
