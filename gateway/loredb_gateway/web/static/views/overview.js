// Whether memory pays: growth, use, speed and capture over the last thirty days.

import { hasCode } from "../api.js";
import { h } from "../dom.js";
import { DAY_MS, counted, number } from "../format.js";
import { heading, panel } from "../parts/controls.js";
import { caution } from "../parts/notices.js";
import { plot } from "../parts/plots.js";
import { link } from "../route.js";

const DAYS = 30;

/** @param {Place} place */
export async function overview(place) {
  const now = place.at ?? Date.now();
  const days = Array.from(
    { length: DAYS },
    (_, each) => now - (now % DAY_MS) - (DAYS - 1 - each) * DAY_MS,
  );
  const [report, conflicts, stats, sizes] = await Promise.all([
    place.read("report", { days: Math.max(Math.ceil((Date.now() - days[0]) / DAY_MS), 1) }),
    place.read("conflicts", { limit: 0 }),
    place.whoami.admin && !place.at && place.read("stats"),
    sizesOn(place, days),
  ]);
  /** @type {Json[]} */
  const tallies = days.map(
    (day) => report.days.find((/** @type {Json} */ each) => each.day === day) ?? {},
  );
  const daily = (/** @type {string} */ name) => tallies.map((each) => each[name] ?? 0);
  const total = (/** @type {string} */ name) => daily(name).reduce((a, b) => a + b);
  const notes = tallies.map((each) => (each.captured_facts ?? 0) + (each.notes_added ?? 0));
  const latency = tallies.map((each) =>
    each.recalls ? each.recall_micros / each.recalls / 1000 : null,
  );

  return [
    heading("Overview", `The last ${DAYS} days, in UTC. Browsing here is not counted.`),
    stats?.embedder?.model &&
      stats.embedder.status !== "ready" &&
      caution(`Recall is working by words alone: ${stats.embedder.status}.`),
    h(
      "div",
      "tiles",
      tile(
        sizes.at(-1) ?? 0,
        "Memories",
        `${number(total("retired") + total("merged") + total("archived"))} retired, merged or archived`,
      ),
      tile(
        total("recalls"),
        "Recalls",
        `${number(total("answered"))} gave something; ${number(total("helpful"))} marked helpful`,
      ),
      tile(
        total("injected_tokens"),
        "Tokens injected",
        `${number(Math.round(total("injected_tokens") / (total("answered") || 1)))} an answer`,
      ),
      tile(
        conflicts.total,
        "Conflicts waiting",
        h("a", { href: link("conflicts") }, "See the list"),
      ),
    ),
    h(
      "div",
      "plots",
      panel("Growth", plot("line", days, { name: "memories", values: sizes })),
      panel(
        "Recall latency",
        plot("line", days, { name: "ms, mean", values: latency }),
        percentiles(stats?.metrics?.recall_latency),
      ),
      panel(
        "Capture health",
        plot(
          "bars",
          days,
          { name: "turns", values: daily("captured_exchanges") },
          { name: "notes", values: notes },
        ),
        h(
          "p",
          "muted",
          captureNote(daily("captured_exchanges")),
          stats?.embedding_backlog > 0 && ` ${number(stats.embedding_backlog)} wait for a vector.`,
        ),
      ),
      panel(
        "Use",
        plot(
          "bars",
          days,
          { name: "recalls", values: daily("recalls") },
          { name: "gave something", values: daily("answered") },
        ),
      ),
    ),
  ];
}

/** One by one, so as not to spend a team's rate limit in a burst. @param {Place} place @param {number[]} days */
async function sizesOn(place, days) {
  /** @type {(number | null)[]} */
  const sizes = days.map(() => null);
  try {
    for (let each = days.length - 1; each >= 0; each--) {
      const then = each === days.length - 1 ? {} : { as_of: days[each + 1] - 1 };
      sizes[each] = sizes[each + 1] === 0 ? 0 : (await place.read("count", then)).count;
    }
  } catch (error) {
    if (
      sizes.at(-1) === null ||
      !(hasCode(error, "OUT_OF_RANGE") || hasCode(error, "RATE_LIMITED"))
    )
      throw error;
  }
  return sizes;
}

/** @param {number} value @param {string} name @param {Child} detail */
function tile(value, name, detail) {
  return h(
    "div",
    "panel tile",
    h("span", "muted", name),
    h("strong", "", number(value)),
    h("small", "muted", detail),
  );
}

/** @param {Json | undefined} latency */
function percentiles(latency) {
  return (
    latency &&
    h(
      "p",
      "muted",
      `All searches since this gateway started: median ${number(latency.p50_micros / 1000)} ms, p99 ${number(latency.p99_micros / 1000)} ms.`,
    )
  );
}

/** @param {number[]} exchanges by day */
function captureNote(exchanges) {
  const silent = exchanges.toReversed().findIndex(Boolean);
  if (silent >= 0 && silent < 4)
    return `Last captured ${silent ? `${counted(silent, "day")} before` : "on the latest day"}.`;
  return [
    silent < 0 ? "Nothing was captured" : `Nothing was captured for ${silent} days`,
    ". Run ",
    h("code", "", "loredb doctor"),
    " in the project.",
  ];
}
