// The HTTP API, with this browser's token. Paths are relative, so a proxy may add a prefix.

const TOKEN = "loredb.token";
const RETRY_MS = 2000;
const WRITE_TIMEOUT_MS = 20_000;
const OUTCOME_UNKNOWN = ["UNAVAILABLE", "INTERNAL"];
const BESIDE_THE_API = ["preview", "redact"];

export class ApiError extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @param {unknown} error @param {string} code */
export const hasCode = (error, code) => error instanceof ApiError && error.code === code;

export const token = () => sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN);

/** @param {string | null} secret */
export function keepToken(secret, beyondThisTab = false) {
  for (const store of [sessionStorage, localStorage]) store.removeItem(TOKEN);
  if (secret) (beyondThisTab ? localStorage : sessionStorage).setItem(TOKEN, secret);
}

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
    const reply = await call(operation, { ...fields, idempotency_key: key }, timeout);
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

/** Batches of changes, with no gap across reconnections; null while cut off. @param {Json} fields @param {AbortSignal} signal @returns {AsyncGenerator<Json[] | null>} */
export async function* watch(fields, signal) {
  let after;
  while (!signal.aborted) {
    try {
      for await (const reply of events(await send("v1/watch", { ...fields, after }, signal))) {
        if (!reply.ok) throw new ApiError(reply.error.code, reply.error.message);
        after = reply.position;
        yield reply.changes;
      }
    } catch (error) {
      if (error instanceof ApiError && error.code !== "UNAVAILABLE") throw error;
    }
    yield null;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/** EventSource would parse these, but it cannot send a token. @param {Response} response */
async function* events(response) {
  const reader = /** @type {ReadableStream} */ (response.body)
    .pipeThrough(new TextDecoderStream())
    .getReader();
  let rest = "";
  while (true) {
    const piece = await reader.read();
    if (piece.done) return;
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data: ")) yield JSON.parse(line.slice(6));
  }
}
