// What differs between two texts, word by word.

import { h } from "../dom.js";
import { brief } from "../format.js";

const MAX_CELLS = 1_000_000; // beyond this, the whole middle counts as changed
const RUN_CHARS = 2000;
const CONTEXT_CHARS = 200;

/** @param {string} before @param {string} after */
export function difference(before, after) {
  const [a, b] = [before, after].map((text) => text.match(/\s+|[\p{L}\p{N}_]+|[^]/gu) ?? []);
  let [start, end] = [0, 0];
  while (start < Math.min(a.length, b.length) && a[start] === b[start]) start++;
  while (start + end < Math.min(a.length, b.length) && a.at(-1 - end) === b.at(-1 - end)) end++;
  const [head, tail] = [a.slice(0, start).join(""), a.slice(a.length - end).join("")];
  const runs = compare(a.slice(start, a.length - end), b.slice(start, b.length - end));
  return h(
    "p",
    { class: "prose diff", dir: "auto" },
    head.length > CONTEXT_CHARS ? `…${head.slice(-CONTEXT_CHARS)}` : head,
    runs.map(({ gone, come, same }) => [
      gone && h("del", "", brief(gone, RUN_CHARS)),
      come && h("ins", "", brief(come, RUN_CHARS)),
      same,
    ]),
    brief(tail, CONTEXT_CHARS),
  );
}

/** By their longest common subsequence. @param {string[]} a @param {string[]} b */
function compare(a, b) {
  if (a.length * b.length > MAX_CELLS) return [{ gone: a.join(""), come: b.join(""), same: "" }];
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length; i--;)
    for (let j = b.length; j--;)
      common[i][j] =
        a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);

  const runs = [{ gone: "", come: "", same: "" }];
  for (let i = 0, j = 0, run = runs[0]; i < a.length || j < b.length;) {
    if (a[i] === b[j]) {
      run.same += a[i++];
      j++;
      continue;
    }
    // A space between two changed words belongs to the change.
    if (run.same === " ")
      Object.assign(run, { gone: `${run.gone} `, come: `${run.come} `, same: "" });
    else if (run.same) runs.push((run = { gone: "", come: "", same: "" }));
    if (j === b.length || (i < a.length && common[i + 1][j] >= common[i][j + 1]))
      run.gone += a[i++];
    else run.come += b[j++];
  }
  return runs;
}
