// The HTTP API, with this browser's token. Paths are relative, so a proxy may add a prefix.

import { token } from "./session.js";

const POLL_MS = 1000;
const HIDDEN_POLL_MS = 5000;
const WRITE_TIMEOUT_MS = 20_000;
const OUTCOME_UNKNOWN = ["UNAVAILABLE", "INTERNAL"];
const RATE_LIMIT_PAUSES_MS = [300, 700, 1000, 2000];
const BESIDE_THE_API = ["preview", "redact"];

export class ApiError extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @param {unknown} error @param {string[]} codes any of which will do */
export const hasCode = (error, ...codes) => error instanceof ApiError && codes.includes(error.code);

/** @param {string} path @param {Json} fields @param {AbortSignal} [signal] */
async function send(path, fields, signal) {
  const headers = new Headers({ "content-type": "application/json" });
  // A header is bytes, and a token is UTF-8.
  const secret = String.fromCharCode(...new TextEncoder().encode(token() ?? ""));
  if (secret) headers.set("authorization", `Bearer ${secret}`);
  const body = JSON.stringify({ include_embeddings: false, track_usage: false, ...fields });
  const response = await fetch(path, { method: "POST", headers, body, signal }).catch((error) => {
    throw signal?.aborted ? error : new ApiError("UNAVAILABLE", "The server does not answer.");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw new ApiError(
    error?.code ?? "UNAVAILABLE",
    error?.message ?? `The server answered ${response.status}.`,
  );
}

/** Nothing asked through here counts as a recall. @param {string} operation @param {Json} fields @param {AbortSignal} [signal] @returns {Promise<Json>} */
export async function call(operation, fields = {}, signal) {
  const path = BESIDE_THE_API.includes(operation) ? operation : `v1/${operation}`;
  // A view asks for several things at once, which can pass a team's rate limit for a moment.
  for (const pause of RATE_LIMIT_PAUSES_MS) {
    try {
      return await (await send(path, fields, signal)).json();
    } catch (error) {
      if (!hasCode(error, "RATE_LIMITED")) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
  return (await send(path, fields, signal)).json();
}

/** The idempotency keys of the writes whose outcome is unknown, by request. @type {Map<string, string>} */
const unsettled = new Map();

/**
 * Sends a write that happens once, however often it is tried.
 *
 * Until the server has said what became of it, the same request goes with the same key.
 *
 * @param {"insert" | "update" | "delete" | "transact"} operation
 * @param {Json} fields
 */
export async function write(operation, fields) {
  const request = JSON.stringify([operation, fields]);
  const key = unsettled.get(request) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  unsettled.set(request, key);
  const timeout = AbortSignal.timeout(WRITE_TIMEOUT_MS);
  try {
    const reply = await call(operation, { idempotency_key: key, ...fields }, timeout);
    unsettled.delete(request);
    return reply;
  } catch (error) {
    if (error instanceof ApiError && !OUTCOME_UNKNOWN.includes(error.code)) {
      unsettled.delete(request);
      throw error;
    }
    throw new ApiError(
      "UNAVAILABLE",
      "The server did not say whether that was saved. Try again: it will not happen twice.",
    );
  }
}

/**
 * Yields batches of changes, with no gap across an outage, and null while cut off.
 *
 * It polls, because a browser opens at most six connections to a server, for all of its tabs
 * together. Were each tab to hold one open, the sixth would stop them all.
 *
 * @param {Json} fields
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<Json[] | null>}
 */
export async function* watch(fields, signal) {
  let after;
  while (!signal.aborted) {
    /** @type {Json | null} */
    let reply = null;
    try {
      reply = await call("changes", { ...fields, after }, signal);
      after = reply.position;
    } catch (error) {
      if (signal.aborted) return;
      if (!hasCode(error, "UNAVAILABLE", "RATE_LIMITED")) throw error;
    }
    yield reply?.changes ?? null;
    if (!reply?.has_more)
      await new Promise((resolve) =>
        setTimeout(resolve, document.hidden ? HIDDEN_POLL_MS : POLL_MS),
      );
  }
}
