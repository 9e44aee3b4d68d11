// Draws the view that the address names.

import { call, hasCode } from "./api.js";
import { fill, h } from "./dom.js";
import { ignoreDoubleClicks } from "./parts/actions.js";
import { listenForKeys } from "./parts/keys.js";
import { problem } from "./parts/notices.js";
import { isPersonal } from "./parts/projects.js";
import { current, kept, note } from "./route.js";
import { followOtherTabs } from "./session.js";
import { shell } from "./shell.js";
import { VIEWS } from "./views/all.js";
import { signIn } from "./views/sign-in.js";

const LAST_NAMESPACE = "loredb.namespace";
const app = /** @type {HTMLElement} */ (document.getElementById("app"));
let leaving = new AbortController();
/** What is kept for the view on the screen. @type {Map<string, any> | undefined} */
let shown;

async function draw() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const view = VIEWS.get(current().view) ?? VIEWS.values().next().value;
  app.setAttribute("aria-busy", "true");
  let page;
  try {
    const place = await findPlace(signal);
    page = shell(place, await view?.draw(place).catch(problem));
  } catch (error) {
    page = h("main", "alone", hasCode(error, "UNAUTHORIZED") ? signIn(draw) : problem(error));
  }
  if (signal.aborted) return;
  show(page);
  document.title = `${app.querySelector("h1")?.textContent ?? view?.title} · LoreDB`;
}

/** Puts a page on the screen, scrolled and focused as it was when last shown. @param {HTMLElement} page */
function show(page) {
  const focused = document.activeElement?.closest("[id]:not(#main, #app, #toast)");
  const successor =
    focused?.matches(".note") && (focused.nextElementSibling ?? focused.previousElementSibling);
  shown?.set("scroll", scrollY);
  shown?.set("focus", [focused?.id, successor && successor.id]);
  fill(app, page).removeAttribute("aria-busy");
  shown = kept();
  scrollTo(0, shown.get("scroll") ?? 0);

  // A control of the shell keeps the focus from one view to the next.
  const ids = [focused?.closest("header") && focused.id, ...(shown.get("focus") ?? [])];
  const same = ids.map((id) => id && document.getElementById(id)).find(Boolean);
  /** @type {HTMLElement | null} */
  const next = same || app.querySelector("[autofocus]") || app.querySelector("#main");
  next?.focus({ preventScroll: true });
}

/** @param {AbortSignal} signal @returns {Promise<Place>} */
async function findPlace(signal) {
  const [whoami, { namespaces }] = await Promise.all(
    ["whoami", "namespace_list"].map((operation) => call(operation, {}, signal)),
  );
  const { params } = current();
  const namespace = params.get("ns") ?? likeliest(namespaces, whoami);
  const at = Date.parse(params.get("at") ?? "") || undefined;
  if (namespaces.length) {
    note({ ns: namespace });
    localStorage.setItem(LAST_NAMESPACE, namespace);
  }
  return {
    ...{ params, namespace, namespaces, at, whoami, signal, redraw: draw, kept: kept() },
    read: (operation, fields) =>
      call(operation, { namespace, as_of: at, as_person: true, ...fields }, signal),
    mayWrite: (name = namespace) => !at && (whoami.admin || whoami.grants.some(writesTo(name))),
  };
}

/** @param {Json[]} namespaces @param {Json} whoami @returns {string} */
function likeliest(namespaces, whoami) {
  const last = namespaces.find((each) => each.namespace === localStorage.getItem(LAST_NAMESPACE));
  const largestFirst = namespaces.toSorted((a, b) => b.records - a.records);
  const project = largestFirst.find((each) => !isPersonal(each.namespace));
  return (
    (last ?? project ?? largestFirst[0])?.namespace ??
    whoami.grants[0]?.namespace.replace(/\*$/, "") ??
    ""
  );
}

/** @param {string} name @returns {(grant: Json) => boolean} */
function writesTo(name) {
  return ({ namespace, scope }) =>
    scope === "rw" &&
    (namespace.endsWith("*") ? name.startsWith(namespace.slice(0, -1)) : name === namespace);
}

history.scrollRestoration = "manual";
addEventListener("hashchange", draw);
ignoreDoubleClicks();
listenForKeys();
followOtherTabs();
draw();
