// Letting the team see memories.

import { h } from "../dom.js";
import { move, namespaceOf, update } from "./changes.js";
import { ask } from "./controls.js";
import { chosenProject, isPersonal, projectField, projectsOf } from "./projects.js";
import { done } from "./undo.js";

/** @param {Place} place @param {Memory} memory */
export const controls = ({ whoami }, memory) => whoami.admin || memory.author === whoami.user;

/** Says whether the team does not see a memory, and the user may change that. @param {Place} place @param {Memory} memory */
export function canShare(place, memory) {
  const isUnseen = memory.visibility === "private" || isPersonal(namespaceOf(memory));
  return isUnseen && controls(place, memory);
}

/**
 * Shares memories of one namespace. If that is personal, it asks which project to move them to.
 *
 * @param {Place} place
 * @param {Memory[]} memories
 * @param {(memory: Memory) => Json} fieldsFor gives anything else to set
 * @param {(id: number, project: string) => unknown} [moved] is told where the first one is, now and after an undo
 */
export async function share(place, memories, fieldsFor, moved) {
  if (!isPersonal(namespaceOf(memories[0]))) {
    const undo = await update(memories, (each) => ({ ...fieldsFor(each), visibility: "shared" }));
    return done(place, "Shared with the team.", undo);
  }
  const projects = projectsOf(place);
  const fields = [
    h(
      "p",
      "muted",
      `Only your own agents read ${namespaceOf(memories[0])}. To reach the team, ${memories.length > 1 ? "these move" : "this moves"} to a project.`,
    ),
    projectField(place, { required: true, value: projects.length === 1 && projects[0] }),
  ];
  /** By the memory's old id, so that a retry goes on where a failure stopped. @type {Map<number, Awaited<ReturnType<typeof move>>>} */
  const moves = new Map();
  ask("Share with which project?", fields, "Share", async ({ namespace }) => {
    const project = chosenProject(place, namespace);
    if (!project || isPersonal(project)) throw new Error("Name a project that the team uses.");
    for (const memory of memories)
      if (!moves.has(memory.id)) moves.set(memory.id, await move(memory, project, fieldsFor));
    return () => {
      moved?.([...moves.values()][0].id, project);
      return done(place, `Shared with the team in ${project}.`, async () => {
        for (const { undo } of moves.values()) await undo();
        moved?.(memories[0].id, namespaceOf(memories[0]));
      });
    };
  });
}
