// Whether memory helps, what it costs, and what it holds.

import { hasCode } from "../api.js";
import { h } from "../dom.js";
import { DAY_MS, brief, counted, number } from "../format.js";
import { memoryLink, withCode } from "../parts/cards.js";
import { heading, panel, tabs } from "../parts/controls.js";
import { caution } from "../parts/notices.js";
import { plot } from "../parts/plots.js";
import { link } from "../route.js";

/** @typedef {{ name: string, days: number, step: number }} Period `step` is the days in a bar */
/** @type {Period[]} */
const PERIODS = [
  { name: "30 days", days: 30, step: 1 },
  { name: "13 weeks", days: 91, step: 7 },
  { name: "52 weeks", days: 364, step: 7 },
];
const SILENT_DAYS = 4; // without a capture, after which something may be wrong
const MOST_WAITING = 2000; // that the server counts
const UNKNOWN = "Only `loredb distil` can tell, and it has read no session of this period.";
const NOTE_CHARS = 300;

/** @param {Place} place */
export async function overview(place) {
  const [{ period, report }, counts, stats] = await Promise.all([
    reportOn(place),
    countsOf(place),
    place.whoami.admin && !place.at && place.read("stats"),
  ]);
  const bars = barsOf(report, period);
  return [
    heading("Overview", "Whether memory helps, and what it costs. Browsing here is not counted."),
    tabs(
      "Period",
      PERIODS.map(({ name, days }) => [link("overview", { days }), name, days === period.days]),
    ),
    stats?.embedder?.model &&
      stats.embedder.status !== "ready" &&
      caution(`Recall is working by words alone: ${stats.embedder.status}.`),
    repetition(report, bars),
    h("div", "tiles", costs(report.total, period), notes(counts)),
    h("div", "plots", plots(report, bars, stats), holdings(counts, bars)),
  ];
}

/** Reads the period that is asked for, or else the shortest that has all that happened. @param {Place} place */
async function reportOn(place) {
  let period = PERIODS.find(({ days }) => String(days) === place.params.get("days"));
  if (!period) {
    const longest = PERIODS[PERIODS.length - 1];
    const [first] = (await place.read("report", { days: longest.days })).days;
    const daysAgo = first ? ((place.at ?? Date.now()) - first.day) / DAY_MS : 0;
    period = PERIODS.find(({ days }) => daysAgo < days) ?? longest;
  }
  const fields = { days: period.days, size_every_days: period.step, with_notes: true };
  return { period, report: await place.read("report", fields) };
}

/** Asks each list for its own length, so that the two cannot differ. @param {Place} place */
async function countsOf(place) {
  const total = async (/** @type {string} */ list, fields = {}) =>
    (await place.read(list, { limit: 1, ...fields })).total;
  const count = async (fields = {}) => (await place.read("count", fields)).count;
  const pending = {
    kept: total("review", { all: true }),
    unreviewed: total("review"),
    dropped: count({ deleted: true, notes: true }),
    memories: count(),
    deleted: count({ deleted: true }),
    sessions: total("sessions"),
    conflicts: total("conflicts", { limit: 0 }),
    distilling: !place.at && place.read("distil_status").catch(unlessOff),
  };
  const values = await Promise.all(Object.values(pending));
  return Object.fromEntries(Object.keys(pending).map((name, index) => [name, values[index]]));
}

/** Passes over a feature that the server's --phase leaves out. @param {unknown} error */
function unlessOff(error) {
  if (!hasCode(error, "NOT_READY")) throw error;
}

/** Gathers the days' tallies into the period's bars. @param {Json} report @param {Period} period */
function barsOf(report, { days, step }) {
  const first = report.total.day;
  const starts = Array.from({ length: days / step }, (_, bar) => first + bar * step * DAY_MS);
  /** @type {Map<number, Json[]>} */
  const grouped = Map.groupBy(report.days, ({ day }) => Math.floor((day - first) / DAY_MS / step));
  const tallies = starts.map((_, bar) => grouped.get(bar) ?? []);
  return {
    axis: { starts, last: first + (days - 1) * DAY_MS, unit: step === 1 ? "day" : "week" },
    /** @param {string[]} fields */
    sums: (...fields) =>
      tallies.map((bar) =>
        bar.flatMap((day) => fields.map((field) => day[field])).reduce((a, b) => a + b, 0),
      ),
    sizes: tallies.map((bar) => bar.at(-1)?.memories ?? null),
  };
}

/** @typedef {ReturnType<typeof barsOf>} Bars */

/** @param {Json} report @param {Bars} bars */
function repetition({ total, most_repeated }, bars) {
  const isKnown = total.repeated > 0 || total.sessions_read > 0;
  const overTime = plot(
    "bars",
    bars.axis,
    { name: "sessions distilled", values: bars.sums("sessions_read") },
    { name: "repeated corrections", values: bars.sums("repeated") },
  );
  return panel(
    "Do people have to repeat themselves?",
    isKnown ? h("p", "verdict", verdict(total)) : h("p", "muted", withCode(UNKNOWN)),
    h(
      "div",
      "plots",
      isKnown && h("div", "", overTime),
      most_repeated.length > 0 &&
        h(
          "div",
          "stack",
          h("h3", "hint", "Repeated most, ever. Pin one to put it first in every briefing."),
          h("ul", "listing", most_repeated.map(repeatedNote)),
        ),
    ),
  );
}

/** @param {Json} total */
function verdict({ repeated, sessions_read }) {
  const among = sessions_read ? ` in ${counted(sessions_read, "distilled session")}` : "";
  return repeated
    ? `People had to say what was already a note ${counted(repeated, "time")}${among}.`
    : `Nobody had to say what was already a note${among}.`;
}

/** @param {Memory} note */
function repeatedNote({ id, data, metadata, pinned }) {
  return h(
    "li",
    "",
    h("p", { dir: "auto" }, withCode(brief(data, NOTE_CHARS))),
    h(
      "p",
      "details",
      memoryLink(id),
      h("span", "", counted(metadata.note.repeats, "repeat")),
      pinned && h("span", "badge pinned", "pinned"),
    ),
  );
}

/** @param {Json} total @param {Period} period */
function costs(total, period) {
  const { injected_tokens, answered, distil_tokens, llm_tokens, distilled, overviews } = total;
  const uses = counted(answered, "briefing or search", "briefings and searches");
  const tasks = counted(distilled + overviews, "task");
  const judging = llm_tokens ? ", and on curation" : "";
  return [
    tile("Tokens injected", injected_tokens, `by ${uses} in ${period.name}`),
    tile(
      "Tokens spent",
      distil_tokens + llm_tokens,
      `at most, on ${tasks} of distilling${judging}`,
    ),
  ];
}

/** @param {Json} counts */
function notes({ kept, unreviewed, dropped, distilling }) {
  const toReview = h("a", { href: link("review") }, `${number(unreviewed)} to review`);
  const toRestore = h("a", { href: link("deleted", { show: "notes" }) }, "See or restore");
  return [
    tile("Notes kept", kept, unreviewed ? toReview : "none to review"),
    tile("Notes dropped", dropped, dropped ? toRestore : "none to restore"),
    distilling && tile("Sessions waiting", distilling.waiting, waitingRemark(distilling)),
  ];
}

/** @param {Json} status */
function waitingRemark({ waiting, given_up }) {
  const whose = waiting < MOST_WAITING ? "of yours" : "or more of yours";
  const remark = waiting ? `${whose}, for \`loredb distil\`` : "of yours, to be distilled";
  return withCode(given_up ? `${remark}; ${number(given_up)} given up` : remark);
}

/** @param {string} name @param {number} value @param {Child} detail */
function tile(name, value, detail) {
  return h(
    "div",
    "panel tile",
    h("span", "muted", name),
    h("strong", "", value < 1e6 ? number(value) : `${number(value / 1e6)}M`),
    h("small", "muted", detail),
  );
}

/** @param {Json} report @param {Bars} bars @param {Json | false} stats */
function plots(report, { axis, sums }, stats) {
  const micros = sums("recall_micros");
  const latency = sums("recalls").map((recalls, bar) =>
    recalls ? micros[bar] / recalls / 1000 : null,
  );
  const backlog = stats ? stats.embedding_backlog : 0;
  return [
    panel(
      "Tokens",
      plot(
        "bars",
        axis,
        { name: "injected", values: sums("injected_tokens") },
        { name: "spent", values: sums("distil_tokens", "llm_tokens") },
      ),
    ),
    panel(
      "Capture",
      plot(
        "bars",
        axis,
        { name: "turns", values: sums("captured_exchanges") },
        { name: "notes", values: sums("captured_facts", "notes_added") },
      ),
      h(
        "p",
        "hint",
        captureRemark(report),
        backlog > 0 && ` ${counted(backlog, "memory waits", "memories wait")} for a vector.`,
      ),
    ),
    panel(
      "Recall latency",
      plot("line", axis, { name: "ms, mean", values: latency }),
      stats && percentiles(stats.metrics?.recall_latency),
    ),
  ];
}

/** @param {Json} counts @param {Bars} bars */
function holdings({ memories, sessions, conflicts, deleted }, { axis, sizes }) {
  /** @param {string} view @param {string} text */
  const list = (view, text) => h("a", { href: link(view) }, text);
  return panel(
    "What is stored",
    plot("line", axis, { name: "memories", values: sizes }),
    h(
      "p",
      "details holdings",
      list("search", counted(memories, "memory", "memories")),
      list("timeline", counted(sessions, "session")),
      list("conflicts", counted(conflicts, "conflict")),
      list("deleted", `${number(deleted)} deleted`),
    ),
  );
}

/** @param {Json | undefined} latency */
function percentiles(latency) {
  if (!latency) return null;
  const median = number(latency.p50_micros / 1000);
  const slow = number(latency.p99_micros / 1000);
  return h(
    "p",
    "hint",
    `All searches since this gateway started: median ${median} ms, p99 ${slow} ms.`,
  );
}

/** @param {Json} report */
function captureRemark({ days }) {
  const last = days.findLast((/** @type {Json} */ day) => day.captured_exchanges);
  const silent = last ? (days.at(-1).day - last.day) / DAY_MS : Infinity;
  if (silent < SILENT_DAYS)
    return silent
      ? `Last captured ${counted(silent, "day")} before.`
      : "Last captured on the latest day.";
  const lapse = last ? `for ${counted(silent, "day")}` : "in this period";
  return withCode(`Nothing was captured ${lapse}. Run \`loredb doctor\` in the project.`);
}
