// The keyboard. The arrows, or j and k, move among memories, and / searches.
//
// Any other key presses the button that names it in `aria-keyshortcuts`: the one for the selection,
// or else that of the memory in focus, or else the page's.

import { link } from "../route.js";

const STEPS = new Map([
  ["ArrowDown", 1],
  ["j", 1],
  ["ArrowUp", -1],
  ["k", -1],
]);
const STOPS = "#query, .text[href], .note:not([hidden])";
const TYPING = "input:not([type=checkbox]), textarea, select";

/** Makes a key press a control. @template {HTMLElement} E @param {string} key @param {E} control */
export function withKey(key, control) {
  control.ariaKeyShortcuts = key;
  return control;
}

export function listenForKeys() {
  addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    const leavesSearch = target.id === "query" && event.key === "ArrowDown";
    const isTyping = target.matches(TYPING) && !leavesSearch;
    const isModified = event.ctrlKey || event.metaKey || event.altKey;
    if (isTyping || isModified || document.querySelector("dialog[open]")) return;
    if (act(event, target)) event.preventDefault();
  });
}

/** Does what a key stands for, and says whether it stands for anything. @param {KeyboardEvent} event @param {HTMLElement} target */
function act({ key, repeat }, target) {
  if (key === "/") {
    const query = document.getElementById("query");
    if (query) query.focus();
    else location.hash = link("search");
    return true;
  }
  const step = STEPS.get(key);
  if (step) {
    const stops = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(STOPS)]);
    const from = stops.findIndex((stop) => stop.contains(target));
    const next = stops[from + step];
    // With no memory to move to, the arrows scroll.
    if (!next || (from < 0 && key.startsWith("Arrow"))) return false;
    next.focus();
    return true;
  }
  const control = controlFor(key, target);
  if (!repeat) control?.click(); // a key that is held down acts once
  return Boolean(control);
}

/** @param {string} key @param {HTMLElement} target */
function controlFor(key, target) {
  const named = /** @type {HTMLElement[]} */ ([
    ...document.querySelectorAll(`[aria-keyshortcuts="${CSS.escape(key)}"]`),
  ]);
  const offered = named.filter((each) => !each.closest("[hidden]"));
  const inFocus = offered.find((each) => each.closest(".note")?.contains(target));
  // While there is a selection, no key changes a memory outside it.
  const isWithheld = inFocus?.matches("button") && document.querySelector(".selection");
  return (
    offered.find((each) => each.closest(".selection")) ??
    (isWithheld ? undefined : inFocus) ??
    offered.find((each) => !each.closest(".note"))
  );
}
