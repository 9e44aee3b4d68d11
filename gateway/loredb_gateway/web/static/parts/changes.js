// Changing memories. Each change names the versions that it saw, and gives the way to undo it.

import { call, hasCode, write } from "../api.js";

/** @typedef {() => Promise<unknown>} Undo */

const MOVED_FIELDS = [
  "type",
  "data",
  "indexed_text",
  "tags",
  "source",
  "session_id",
  "metadata",
  "confidence",
  "pinned",
];
/** What a record leaves out when it is empty. @type {Json} */
const EMPTY = { pinned: false, metadata: {} };

/**
 * For each version that an undo has restored, as "id.version": the version that restored it.
 *
 * By this, a change can still be undone after a later one to the same memory has been.
 *
 * @type {Map<string, number>}
 */
const restoredAs = new Map();

/** @param {Memory} memory @returns {string} */
export const namespaceOf = (memory) => memory.agent_id ?? "";

/** @param {Memory} memory from a history, which alone tells unset from 0 @returns {number} */
export const importanceOf = (memory) => (memory.importance_unset ? 0.5 : memory.importance);

/**
 * Sets fields of some memories of one namespace: of all of them, or of none.
 *
 * @param {Memory[]} memories
 * @param {(memory: Memory) => Json} fieldsFor
 * @returns {Promise<Undo>}
 */
export async function update(memories, fieldsFor) {
  const changes = memories.map(fieldsFor);
  const changed = await transact(memories, (memory, index) => ({
    update: { ...seen(memory), ...changes[index] },
  }));
  return async () => {
    const restored = await transact(memories, (memory, index) => ({
      update: { ...seen(changed[index]), ...asItWas(memory, changes[index]) },
    }));
    memories.forEach((memory, index) => noteRestored(memory, restored[index]));
  };
}

/** Deletes some memories of one namespace: all of them, or none. @param {Memory[]} memories @returns {Promise<Undo>} */
export async function remove(memories) {
  await transact(memories, (memory) => ({ delete: seen(memory) }));
  return async () => {
    for (const memory of memories) noteRestored(memory, await restore(memory));
  };
}

/** Brings back a memory that is deleted, unless it is back already. @param {Memory} memory @returns {Promise<Memory>} */
export async function restore({ id }) {
  try {
    return (await call("get", { id })).record;
  } catch (error) {
    if (!hasCode(error, "NOT_FOUND")) throw error;
    return (await call("undo", { id })).record;
  }
}

/**
 * Moves a memory into a project, where the team sees it.
 *
 * No transaction spans two namespaces. In this order, a failure neither loses the memory nor shows
 * the team a text that has since been changed. Each step has a fixed key, so a retry resumes.
 *
 * @param {Memory} memory
 * @param {string} project
 * @param {(copy: Memory) => Json} fieldsFor gives anything else to set
 * @returns {Promise<{ id: number, undo: Undo }>}
 */
export async function move(memory, project, fieldsFor) {
  /** @param {string} step */
  const keyOf = (step) => `move ${memory.id}.${memory.version} ${step}`;
  const { record: copy } = await write("insert", {
    ...Object.fromEntries(MOVED_FIELDS.map((name) => [name, memory[name]])),
    namespace: project,
    visibility: "private",
    importance: memory.importance || null, // one that is unset reads as zero
    occurred_at: memory.occurred_at ?? memory.created,
    idempotency_key: keyOf(`to ${project}`),
  });
  try {
    await write("delete", { ...seen(memory), idempotency_key: keyOf("away") });
  } catch (error) {
    // After any other failure the copy stays, unseen by the team, for a retry to go on with.
    if (hasCode(error, "CONFLICT", "NOT_FOUND"))
      await write("delete", { id: copy.id, if_present: true });
    throw error;
  }
  const { record: shared } = await write("update", {
    ...seen(copy),
    ...fieldsFor(memory),
    visibility: "shared",
  });
  const undo = async () => {
    await write("delete", { ...seen(shared), idempotency_key: keyOf("back") });
    noteRestored(memory, await restore(memory));
  };
  return { id: copy.id, undo };
}

/** @param {Memory[]} memories @param {(memory: Memory, index: number) => Json} writeFor @returns {Promise<Memory[]>} */
async function transact(memories, writeFor) {
  const namespace = namespaceOf(memories[0]);
  return (await write("transact", { namespace, writes: memories.map(writeFor) })).records;
}

/** Names a memory at the version that was seen, or at the one that has restored it. @param {Memory} memory */
function seen({ id, version }) {
  while (restoredAs.has(`${id}.${version}`)) version = restoredAs.get(`${id}.${version}`);
  return { id, expected_version: version };
}

/** @param {Memory} before @param {Memory} restored */
function noteRestored(before, restored) {
  if (restored.version > before.version && restored.data === before.data)
    restoredAs.set(`${before.id}.${before.version}`, restored.version);
}

/** Gives the values that a change replaced. @param {Memory} memory @param {Json} change */
function asItWas(memory, change) {
  /** @type {Json} */
  const before = { ...EMPTY, ...memory, importance: importanceOf(memory) };
  const names = Object.keys(change);
  if ("data" in change) names.push("indexed_text"); // which new text clears
  return Object.fromEntries(names.map((name) => [name, before[name]]));
}
