// What surrounds every view: navigation, the namespace, the date control and the theme.

import { h, svg } from "./dom.js";
import { localIso, moment, namespaceName } from "./format.js";
import { button, field, select } from "./parts/controls.js";
import { changed, current, link } from "./route.js";
import { signOut, token } from "./session.js";
import { VIEWS } from "./views/all.js";

const THEME = "loredb.theme";
const root = document.documentElement;
root.dataset.theme = localStorage.getItem(THEME) ?? "";

/** @param {Place} place @param {Child} content */
export function shell(place, content) {
  const main = h("main", { id: "main", tabindex: -1 }, content);
  const past =
    place.at &&
    h(
      "p",
      "past",
      `As of ${moment(place.at)}. The past cannot be edited. `,
      h("a", { href: changed({ at: null }) }, "Back to now"),
    );
  return h(
    "div",
    "shell",
    h("button", { class: "skip", onclick: () => main.focus() }, "Skip to the content"),
    sidebar(place),
    h("div", "column", h("header", "", toolbar(place), past), main),
  );
}

/** @param {Place} place */
function sidebar({ whoami }) {
  const listed = [...VIEWS].filter(
    ([name, view]) => view.icon && (name !== "admin" || whoami.admin),
  );
  const links = listed.map(([name, { title, icon }]) =>
    h(
      "a",
      { href: link(name), "aria-current": name === current().view && "page" },
      svg("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: icon })),
      title,
    ),
  );
  return h(
    "aside",
    "",
    h(
      "a",
      { class: "brand", href: link("review") },
      h("img", { src: "static/icon.svg", alt: "" }),
      "LoreDB",
    ),
    menuButton(),
    h("nav", { "aria-label": "Views" }, links),
    h(
      "div",
      "account",
      h("span", "", whoami.user ? `Signed in as ${whoami.user}` : "Tokens are off"),
      whoami.user && h("a", { href: link("tokens") }, "Your tokens"),
      button("Light or dark", switchTheme, "quiet"),
      token() && button("Sign out", signOut, "quiet"),
    ),
  );
}

/** Makes the button that unfolds the navigation on a narrow screen. */
function menuButton() {
  const menu = h("button", { class: "menu", "aria-expanded": "false" }, "Menu");
  menu.onclick = () => (menu.ariaExpanded = String(menu.ariaExpanded === "false"));
  return menu;
}

/** @param {Place} place */
function toolbar({ namespace, namespaces, at }) {
  const names = new Set([...namespaces.map((each) => each.namespace), namespace]);
  const chooser = select(
    { id: "namespace", "aria-label": "Namespace" },
    [...names].map((name) => [name, namespaceName(name)]),
    namespace,
  );
  chooser.onchange = () => {
    const { view } = current();
    location.hash = link(view === "memory" ? "review" : view, { ns: chooser.value });
  };
  const time = h("input", {
    id: "as-of",
    type: "datetime-local",
    step: 1,
    value: at && localIso(at),
  });
  /** @param {Event} event */
  const travel = (event) => {
    event.preventDefault();
    // The control counts seconds, and what happened within that one belongs to it.
    const end = time.value && new Date(new Date(time.value).getTime() + 999).toISOString();
    location.hash = changed({ at: end });
  };
  return h(
    "div",
    "toolbar",
    (namespaces.length > 0 || namespace) && field("Namespace", chooser),
    h("form", { onsubmit: travel }, field("As of", time), h("button", "", "Go")),
  );
}

function switchTheme() {
  const dark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  const theme = dark ? "light" : "dark";
  root.dataset.theme = theme;
  localStorage.setItem(THEME, theme);
}
