// Buttons, fields, tables and dialogs.

import { fill, h } from "../dom.js";
import { once } from "./actions.js";

/** Makes a button that runs its action once for a click. @param {Child} label @param {() => unknown} action */
export function button(label, action, style = "", id = "") {
  const element = h("button", { type: "button", class: style || null, id: id || null }, label);
  element.onclick = () => once(element, action);
  return element;
}

/** @param {string} label @param {Child} control */
export const field = (label, control) => h("label", "field", h("span", "", label), control);

/** @param {string} label @param {Json} props */
export const checkbox = (label, props) =>
  h("label", "check", h("input", { type: "checkbox", ...props }), label);

/** @param {Json} props @param {string[][]} options each a value and its label @param {string | null} chosen */
export function select(props, options, chosen) {
  return h(
    "select",
    props,
    options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
}

/** @param {string} title @param {Child} about @param {Child[]} actions */
export function heading(title, about, ...actions) {
  return h(
    "div",
    "heading",
    h("div", "", h("h1", "", title), h("p", "muted", about)),
    h("div", "actions", actions),
  );
}

/** @param {string} label @param {[string, Child, boolean][]} choices each an address, a label and whether it is open */
export function tabs(label, choices) {
  const links = choices.map(([href, text, isOpen]) =>
    h("a", { href, "aria-current": isOpen && "page" }, text),
  );
  return h("nav", { class: "tabs", "aria-label": label }, links);
}

/** @param {string} title @param {Child[]} content */
export const panel = (title, ...content) => h("section", "panel", h("h2", "", title), content);

/** @param {Child[]} cells */
export const row = (cells) =>
  h(
    "tr",
    "",
    cells.map((cell) => h("td", "", cell)),
  );

/** @param {string[]} headings @param {Child[][]} rows */
export function table(headings, rows) {
  const head = h(
    "thead",
    "",
    h(
      "tr",
      "",
      headings.map((each) => h("th", "", each)),
    ),
  );
  return h(
    "div",
    { class: "scrolls", tabindex: 0 },
    h("table", "", head, h("tbody", "", rows.map(row))),
  );
}

/** @param {HTMLFormElement} form @returns {Record<string, string>} */
export const valuesOf = (form) =>
  Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)]));

/**
 * Opens a form that stays open, with what was typed, until `submit` succeeds.
 *
 * @param {string} title
 * @param {Child} fields
 * @param {string} verb
 * @param {(values: Record<string, string>) => unknown} submit may give a function, which runs once
 *   the dialog has closed and the page can take the focus again
 */
export function ask(title, fields, verb, submit) {
  const failure = h("p", { class: "failure", role: "alert" });
  const confirm = h("button", "primary", verb);
  const form = h(
    "form",
    "stack",
    h("h2", "", title),
    fields,
    failure,
    h(
      "div",
      "actions",
      confirm,
      button("Cancel", () => dialog.close()),
    ),
  );
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  const send = async () => {
    const afterwards = await submit(valuesOf(form));
    dialog.close();
    if (afterwards instanceof Function) await afterwards();
  };
  // Enter alone starts a new line in a text area.
  form.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    once(confirm, send, (message) => fill(failure, message));
  };
  document.body.appendChild(dialog).showModal();
}

/** Shows only the newest result, and waits for a pause in typing. @param {HTMLElement} into @param {() => Promise<Child>} work */
export function liveResults(into, work) {
  let latest = 0;
  let timer = 0;
  const run = async () => {
    const turn = ++latest;
    const result = await work();
    if (turn === latest) fill(into, result).ariaBusy = null;
  };
  const soon = () => {
    into.ariaBusy = "true";
    latest++; // so that a result under way is not shown
    clearTimeout(timer);
    timer = setTimeout(() => into.isConnected && run(), 120);
  };
  return { run, soon };
}
