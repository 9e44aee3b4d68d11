// Numbers, times and text as people read them.

export const DAY_MS = 86_400_000;

/** @param {number} value */
export const number = (value) => value.toLocaleString(undefined, { maximumFractionDigits: 1 });

/** @param {number} count @param {string} one */
export const counted = (count, one, many = `${one}s`) =>
  `${number(count)} ${count === 1 ? one : many}`;

/** @param {number} size */
export function bytes(size) {
  const power = Math.min(Math.floor(Math.log2(size || 1) / 10), 4);
  return `${number(size / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** @param {number} time */
export const date = (time) => new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });

/** @param {number} time */
export const clock = (time) => new Date(time).toLocaleTimeString(undefined, { timeStyle: "short" });

/** @param {number} time */
export const moment = (time) => `${date(time)}, ${clock(time)}`;

/** As a datetime-local input wants it. @param {number} time */
export function localIso(time) {
  return new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

/** @param {string} text @param {number} most */
export const brief = (text, most) =>
  text.length > most ? `${text.slice(0, most).trimEnd()}…` : text;

/** @param {string | undefined} kind of an edge */
export const edgeName = (kind) => kind?.replaceAll("_", " ") || "links to";

/** @param {string} namespace */
export const namespaceName = (namespace) => namespace || "(default)";

/** @param {string} text */
export const commaList = (text) =>
  text
    .split(",")
    .map((each) => each.trim())
    .filter(Boolean);

/** Gives text a capital and a full stop. @param {string} text */
export const sentence = (text) =>
  text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? "" : ".");

/** Joins names as in "a, b and c". @param {string[]} names */
export const listed = (names) => new Intl.ListFormat("en-GB").format(names);
