// Telling the user what happened, or why there is nothing to see.

import { hasCode } from "../api.js";
import { fill, h } from "../dom.js";
import { changed } from "../route.js";

const TOAST_MS = 12_000;
let timer = 0;

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {string} text @param {Child} [action] */
export function toast(text, action) {
  const holder = /** @type {HTMLElement} */ (document.getElementById("toast"));
  fill(holder, h("div", "", text, action));
  clearTimeout(timer);
  timer = setTimeout(() => fill(holder), TOAST_MS);
}

/** @param {string} title @param {Child} advice @param {string[]} commands */
export function empty(title, advice, ...commands) {
  return h(
    "div",
    "empty",
    h("h2", "", title),
    h("p", "muted", advice),
    commands.length > 0 && h("pre", "", commands.join("\n")),
  );
}

/** @param {unknown} error */
export function problem(error) {
  const way = hasCode(error, "OUT_OF_RANGE")
    ? h("a", { href: changed({ at: null }) }, "Back to now")
    : h("button", { onclick: () => location.reload() }, "Try again");
  return h(
    "div",
    { class: "empty", role: "alert" },
    h("h2", "", "That did not work"),
    h("p", "muted", messageOf(error)),
    way,
  );
}

/** @param {Child} text */
export const caution = (text) => h("p", "caution", text);
