// Telling the user what happened, or why there is nothing to see.

import { ApiError, hasCode } from "../api.js";
import { fill, h } from "../dom.js";
import { sentence } from "../format.js";
import { changed } from "../route.js";

const TOAST_MS = 12_000;
// What the page calls the fields that the server names.
const SUBJECTS = new Map([
  ["id", "that"],
  ["data", "the text"],
  ["namespace", "the name"],
]);
let timer = 0;

/** Says what went wrong, as a sentence. @param {unknown} error */
export function messageOf(error) {
  if (!(error instanceof ApiError)) return error instanceof Error ? error.message : String(error);
  if (error.code === "UNAUTHORIZED")
    return "Your token has expired or been revoked. Sign in again.";
  // The server's message starts with the field at fault, as in "records[0].data: is required".
  const [, field = "", rest = error.message] = /^([\w.[\]]+): (.*)/s.exec(error.message) ?? [];
  const name = field.split(".").at(-1) ?? "";
  if (name === "expected_version")
    return "Someone has changed this since you opened it, so nothing was done.";
  if (error.code === "NOT_FOUND" && rest.startsWith("no such memory"))
    return "That memory is gone: someone has deleted it, or made it private.";
  if (!name) return sentence(rest);
  const subject = SUBJECTS.get(name) ?? `“${name.replaceAll("_", " ")}”`;
  return sentence(/^(is|are|has|must|may|needs|allows) /.test(rest) ? `${subject} ${rest}` : rest);
}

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
