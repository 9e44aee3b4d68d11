// Keys: / searches, the arrows or j and k move among memories, and e edits one.

import { link } from "../route.js";

const STEPS = new Map([
  ["ArrowDown", 1],
  ["j", 1],
  ["ArrowUp", -1],
  ["k", -1],
]);

export function listenForKeys() {
  addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    const leavesSearch = target.id === "query" && event.key === "ArrowDown";
    const typing = target.matches("input, textarea, select, dialog *") && !leavesSearch;
    if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
    const stops = /** @type {HTMLElement[]} */ ([
      ...document.querySelectorAll("#query, .text[href]"),
    ]);
    const step = STEPS.get(event.key);
    const from = stops.indexOf(target);
    if (event.key === "/") {
      if (stops[0]?.id === "query") stops[0].focus();
      else location.hash = link("search");
    } else if (event.key === "e") document.getElementById("edit")?.click();
    else if (step && (from >= 0 || event.key.length === 1)) stops[from + step]?.focus();
    else return;
    event.preventDefault();
  });
}
