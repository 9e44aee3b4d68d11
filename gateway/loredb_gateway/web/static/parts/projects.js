// Asking which project a memory belongs to.

import { h } from "../dom.js";
import { field } from "./controls.js";

/** Says whether a namespace is one person's own, which no teammate's agent reads. @param {string} namespace */
export const isPersonal = (namespace) => namespace.startsWith("user/");

/** Lists the projects that the user may write to. @param {Place} place @returns {string[]} */
export function projectsOf({ namespaces, whoami, mayWrite }) {
  const known = [...namespaces, ...whoami.grants].map((each) => each.namespace);
  return [...new Set(known)].filter(
    (name) => name && !name.endsWith("*") && !isPersonal(name) && mayWrite(name),
  );
}

/** Makes a field that suggests the known projects, and takes a new one too. @param {Place} place @param {Json} props */
export function projectField(place, props) {
  const input = h("input", { name: "namespace", list: "projects", autocomplete: "off", ...props });
  const options = projectsOf(place).map((value) => h("option", { value }));
  return [
    field("Project", input),
    h("datalist", { id: "projects" }, options),
    h(
      "p",
      "hint",
      "Agents find it when they work there. In a project’s folder, ",
      h("code", "", "loredb status"),
      " gives the name, as its namespace.",
    ),
  ];
}

/** Reads the field, and refuses a project that the user cannot write to. @param {Place} place @param {string} typed */
export function chosenProject(place, typed) {
  const name = typed.trim();
  if (place.mayWrite(name)) return name;
  /** @type {Json[]} */
  const grants = place.whoami.grants;
  const allowed = grants.filter((each) => each.scope === "rw").map((each) => each.namespace);
  throw new Error(`Your token cannot write to “${name}”. It can write to ${allowed.join(", ")}.`);
}
