// What differs between two texts, word by word.

import { h } from "../dom.js";
import { brief } from "../format.js";

const MAX_CELLS = 1_000_000; // beyond this, the whole middle counts as changed
const RUN_CHARS = 2000;
const CONTEXT_CHARS = 200;

/** @param {string} before @param {string} after */
export function difference(before, after) {
  const a = words(before);
  const b = words(after);
  // Only the middle is compared: `start` and `end` count the words that both share around it.
  const shorter = Math.min(a.length, b.length);
  let start = 0;
  while (start < shorter && a[start] === b[start]) start++;
  let end = 0;
  while (start + end < shorter && a.at(-1 - end) === b.at(-1 - end)) end++;
  const head = a.slice(0, start).join("");
  const tail = a.slice(a.length - end).join("");
  const runs = compare(a.slice(start, a.length - end), b.slice(start, b.length - end));
  return h(
    "p",
    { class: "prose diff", dir: "auto" },
    head.length > CONTEXT_CHARS ? `…${head.slice(-CONTEXT_CHARS)}` : head,
    runs.map(({ removed, added, same }) => [
      removed && h("del", "", brief(removed, RUN_CHARS)),
      added && h("ins", "", brief(added, RUN_CHARS)),
      same,
    ]),
    brief(tail, CONTEXT_CHARS),
  );
}

/** Cuts a text into words, runs of white space and single marks. @param {string} text @returns {string[]} */
const words = (text) => text.match(/\s+|[\p{L}\p{N}_]+|[^]/gu) ?? [];

/** Gives runs of what was removed, what was added and what then stayed. @param {string[]} a @param {string[]} b */
function compare(a, b) {
  if (a.length * b.length > MAX_CELLS)
    return [{ removed: a.join(""), added: b.join(""), same: "" }];
  const common = commonLengths(a, b);
  let run = { removed: "", added: "", same: "" };
  const runs = [run];
  let i = 0;
  let j = 0;
  while (i < a.length || j < b.length) {
    if (a[i] === b[j]) {
      run.same += a[i];
      i++;
      j++;
      continue;
    }
    if (run.same === " ") {
      // A space between two changed words belongs to the change.
      run.removed += " ";
      run.added += " ";
      run.same = "";
    } else if (run.same) {
      run = { removed: "", added: "", same: "" };
      runs.push(run);
    }
    const removes = j === b.length || (i < a.length && common[i + 1][j] >= common[i][j + 1]);
    if (removes) run.removed += a[i++];
    else run.added += b[j++];
  }
  return runs;
}

/** Gives, at [i][j], the length of the longest common subsequence of a from i and b from j. @param {string[]} a @param {string[]} b */
function commonLengths(a, b) {
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      if (a[i] === b[j]) common[i][j] = common[i + 1][j + 1] + 1;
      else common[i][j] = Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  return common;
}
