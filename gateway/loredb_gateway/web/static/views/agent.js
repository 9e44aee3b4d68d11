// What the hook would put in front of the model, for any prompt.

import { h } from "../dom.js";
import { counted } from "../format.js";
import { memoryLink, rankedCards } from "../parts/cards.js";
import { field, heading, liveResults, panel, table } from "../parts/controls.js";
import { caution, empty, problem } from "../parts/notices.js";
import { link, note } from "../route.js";

/** @type {Record<string, string>} */
const REASONS = {
  superseded: "A newer memory replaces it",
  unlikely: "It is unlikely to help",
  duplicate: "A better one says the same",
  budget: "It does not fit the budget",
};

/** @param {Place} place */
export async function agent(place) {
  const prompt = h(
    "textarea",
    {
      rows: 3,
      dir: "auto",
      placeholder: "Leave this empty to see the briefing that opens a session",
      autofocus: true,
    },
    place.params.get("prompt"),
  );
  const results = h("div", "results");
  const { run, soon } = liveResults(results, () => preview(place, prompt.value).catch(problem));
  prompt.oninput = () => {
    note({ prompt: prompt.value });
    soon();
  };
  await run();
  return [
    heading(
      "What would the agent see?",
      "The text that the hook injects in a new session, made by the hook’s own code.",
    ),
    field("Prompt", prompt),
    results,
  ];
}

/** @param {Place} place @param {string} prompt */
async function preview(place, prompt) {
  const { context, tokens, records, ...reply } = await place.read("preview", { prompt });
  /** @type {Json[]} */
  const leftOut = reply.left_out ?? [];
  const silence = prompt.trim()
    ? empty("Nothing would be injected", [
        "No memory is likely enough to help. ",
        h("a", { href: link("search", { q: prompt }) }, "See the nearest ones"),
        ".",
      ])
    : empty(
        "There is no briefing yet",
        "It is made of notes. Save a first one:",
        'loredb remember "We ship on Tuesdays"',
      );
  return [
    reply.degraded &&
      caution(`This may be worse than usual: ${reply.degraded_reasons.join("; ")}.`),
    context
      ? panel(
          `${counted(tokens, "token")} at most, for ${counted(records.length, "memory", "memories")}`,
          h("pre", "context", context),
        )
      : silence,
    rankedCards(records, place),
    leftOut.length > 0 &&
      panel(
        "Left out",
        table(
          ["Memory", "Why", "Chance that it helps"],
          leftOut.map(({ id, reason, relevance }) => [
            memoryLink(id),
            REASONS[reason] ?? reason,
            `${Math.round(100 * relevance)}%`,
          ]),
        ),
      ),
  ];
}
