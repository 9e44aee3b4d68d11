// How to begin, for a store or a project that has nothing in it.

import { h } from "../dom.js";
import { button } from "./controls.js";
import { add } from "./editing.js";

const STEPS = [
  [
    "Connect your agents",
    "In a project’s folder. From then on, their sessions are remembered.",
    "loredb init",
  ],
  [
    "Bring in what is known",
    "The project’s history and docs, and your past sessions.",
    "loredb import .\nloredb import --agent all",
  ],
  [
    "Turn sessions into notes",
    "Your own model writes them, once you agree to the cost.",
    "loredb distil",
  ],
];

/** @param {Place} place */
export function beginning(place) {
  const steps = STEPS.map(([title, about, commands]) =>
    h("li", "", h("h3", "", title), h("p", "muted", about), h("pre", "", commands)),
  );
  const mayWrite =
    place.whoami.admin ||
    place.whoami.grants.some((/** @type {Json} */ each) => each.scope === "rw");
  return h(
    "section",
    "panel beginning",
    h("h2", "", "No memories yet"),
    h("p", "muted", "New notes will appear under Review, for you to keep, correct or drop."),
    h("ol", "", steps),
    mayWrite &&
      h(
        "div",
        "actions",
        button("Write a first memory", () => add(place), "primary"),
      ),
  );
}
