// Listing, making and revoking tokens.

import { call, hasCode } from "../api.js";
import { h } from "../dom.js";
import { DAY_MS, commaList, date } from "../format.js";
import { keepToken } from "../session.js";
import { ask, button, field, panel, select } from "./controls.js";
import { caution, toast } from "./notices.js";
import { pagedTable } from "./paging.js";

const SECRET_BYTES = 32;
const SCOPES = [
  ["rw", "Read and write"],
  ["ro", "Read only"],
  ["admin", "Admin"],
];

/** @param {Place} place @returns {Promise<Child>} */
export async function tokens(place) {
  /** @type {Json[]} */
  const all = (await call("token_list")).tokens;
  /** @param {Json} token */
  const cells = (token) => [
    token.name ?? "–",
    h("code", "", token.id),
    reach(token),
    expiry(token),
    revokeButton(place, token, "token_revoke"),
  ];
  return panel(
    "Tokens",
    all.length
      ? await pagedTable(place, ["User", "Id", "May use", "Expires", "Actions"], all, cells)
      : h(
          "p",
          "muted",
          "Tokens are off, so anyone who reaches this server can do anything. Add one to share it with a team.",
        ),
    !place.at &&
      h(
        "div",
        "actions",
        button("Add a token", () => add(place), "primary"),
      ),
  );
}

/** Says what a token may use. @param {Json} token */
export function reach(token) {
  if (token.scope === "admin") return "Everything, as an admin";
  return [token, ...token.grants]
    .map(
      ({ namespace, scope }) =>
        `${namespace === "*" ? "Every namespace" : namespace} (${scope === "ro" ? "read" : "read and write"})`,
    )
    .join(", ");
}

/** @param {Json} token */
export const expiry = (token) => (token.expires_at ? date(token.expires_at) : "Never");

/** @param {Place} place */
function add(place) {
  const isFirst = !place.whoami.user;
  const fields = [
    isFirst &&
      caution("The first token turns tokens on for good. It is an admin’s, and signs you in."),
    field("User", h("input", { name: "name", required: true, autocomplete: "off" })),
    !isFirst && accessFields(place),
  ];
  /** The secret for each way in which the form has been sent. @type {Map<string, string>} */
  const secrets = new Map();
  ask("Add a token", fields, "Add", async (values) => {
    // The page makes the secret, so that a retry cannot leave a second token that nobody knows.
    const form = JSON.stringify(values);
    const isRetry = secrets.has(form);
    const secret = secrets.get(form) ?? randomSecret();
    secrets.set(form, secret);
    let unowned = 0;
    try {
      ({ unowned } = await call("token_add", { ...requestOf(values), new_token: secret }));
    } catch (error) {
      const isInForce = isFirst
        ? hasCode(error, "UNAUTHORIZED")
        : String(error).includes("new_token: is in use");
      if (!(isRetry && isInForce)) throw error;
    }
    if (isFirst) keepToken(secret);
    await place.redraw();
    document.querySelector(".tabs")?.after(newToken(place, values.name, secret, unowned));
  });
}

/** @param {Place} place */
function accessFields(place) {
  const scope = select({ name: "scope" }, SCOPES, null);
  const namespaces = h("input", { name: "namespaces", value: place.namespace, required: true });
  let typed = "";
  scope.onchange = () => {
    if (!namespaces.disabled) typed = namespaces.value;
    namespaces.disabled = scope.value === "admin";
    namespaces.value = namespaces.disabled ? "All of them: an admin cannot be limited" : typed;
  };
  return [
    field("Access", scope),
    field("Namespaces, such as shop, acme/*", namespaces),
    field(
      "Expires in how many days; empty is never",
      h("input", { name: "days", type: "number", min: 1, max: 36_500 }),
    ),
  ];
}

/** @param {Record<string, string>} values of the form, in which a disabled field has none */
function requestOf({ name, scope = "admin", namespaces = "", days }) {
  const grants = commaList(namespaces).map((namespace) => ({ namespace, scope }));
  if (scope !== "admin" && !grants.length) throw new Error("Name at least one namespace.");
  return {
    name,
    ...(grants[0] ?? { scope }),
    grants: grants.slice(1),
    expires_at: days ? Date.now() + Number(days) * DAY_MS : 0,
  };
}

function randomSecret() {
  const bytes = crypto.getRandomValues(new Uint8Array(SECRET_BYTES));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** @param {Place} place @param {string} name @param {string} secret @param {number} unowned */
function newToken(place, name, secret, unowned) {
  return panel(
    `The token for ${name}`,
    h("pre", "secret", secret),
    h("p", "muted", "Copy it now: it cannot be shown again."),
    unowned > 0 && [
      caution(`${unowned} private memories from before have no author: only admins see them.`),
      button("Give them to a user", () => adopt(place, name), "quiet"),
    ],
  );
}

/** @param {Place} place @param {string} name */
function adopt(place, name) {
  const input = h("input", { name: "user", value: name, required: true, autocomplete: "off" });
  ask("Give the earlier private memories to", field("User", input), "Give", async ({ user }) => {
    await call("adopt", { user });
    toast(`They are now ${user}’s.`);
  });
}

/** @param {Place} place @param {Json} token @param {string} operation */
export function revokeButton(place, { id, name }, operation, isInUseHere = false) {
  const revoke = async () => {
    try {
      await call(operation, { id });
    } catch (error) {
      if (!hasCode(error, "NOT_FOUND")) throw error; // which means that it is revoked already
    }
    await place.redraw();
  };
  const warning = [
    h("p", "muted", "Whatever uses it stops working at once. Its memories stay."),
    isInUseHere && caution("You are signed in with this token, so this signs you out."),
  ];
  const title = `Revoke ${name ? `${name}’s token` : "token"} ${id}`;
  return !place.at && button("Revoke", () => ask(title, warning, "Revoke", revoke), "quiet danger");
}
