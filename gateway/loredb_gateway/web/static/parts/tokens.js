// Listing, making and revoking tokens.

import { call, keepToken } from "../api.js";
import { h } from "../dom.js";
import { DAY_MS, commaList, date } from "../format.js";
import { ask, button, field, panel, select, table } from "./controls.js";
import { caution, toast } from "./notices.js";

const SCOPES = [
  ["rw", "Read and write"],
  ["ro", "Read only"],
  ["admin", "Admin"],
];

/** @param {Place} place @returns {Promise<Child>} */
export async function tokens(place) {
  /** @type {Json[]} */
  const all = (await call("token_list")).tokens;
  const rows = all.map((token) => [
    token.name ?? "–",
    h("code", "", token.id),
    token.scope === "admin"
      ? "Everything"
      : [token, ...token.grants].map((grant) => `${grant.namespace} (${grant.scope})`).join(", "),
    token.expires_at ? date(token.expires_at) : "Never",
    !place.at && button("Revoke", () => revoke(place, token), "quiet danger"),
  ]);
  return panel(
    "Tokens",
    all.length
      ? table(["User", "Id", "May use", "Expires", "Actions"], rows)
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

/** @param {Place} place */
function add(place) {
  const isFirst = !place.whoami.user;
  const fields = [
    isFirst &&
      caution("The first token turns tokens on for good. It is an admin’s, and signs you in."),
    field("User", h("input", { name: "name", required: true, autocomplete: "off" })),
    !isFirst && [
      field("Access", select({ name: "scope" }, SCOPES, null)),
      field(
        "Namespaces, such as shop, acme/*",
        h("input", { name: "namespaces", value: place.namespace }),
      ),
      field(
        "Expires in how many days; empty is never",
        h("input", { name: "days", type: "number", min: 1, max: 36_500 }),
      ),
    ],
  ];
  ask("Add a token", fields, "Add", async ({ name, scope = "admin", namespaces = "", days }) => {
    const grants =
      scope === "admin" ? [] : commaList(namespaces).map((namespace) => ({ namespace, scope }));
    if (scope !== "admin" && !grants.length) throw new Error("Name at least one namespace.");
    const { token, unowned } = await call("token_add", {
      name,
      ...(grants[0] ?? { scope }),
      grants: grants.slice(1),
      expires_at: days ? Date.now() + Number(days) * DAY_MS : 0,
    });
    if (isFirst) keepToken(token);
    await place.redraw();
    document
      .querySelector(".tabs")
      ?.after(
        panel(
          `The token for ${name}`,
          h("pre", "secret", token),
          h("p", "muted", "Copy it now: it cannot be shown again."),
          unowned > 0 && [
            caution(
              `${unowned} private memories from before have no author: only admins see them.`,
            ),
            button("Give them to a user", () => adopt(place, name), "quiet"),
          ],
        ),
      );
  });
}

/** @param {Place} place @param {string} name */
function adopt(place, name) {
  const input = h("input", { name: "user", value: name, required: true, autocomplete: "off" });
  ask("Give the earlier private memories to", field("User", input), "Give", async ({ user }) => {
    await call("adopt", { user });
    toast(`They are now ${user}’s.`);
  });
}

/** @param {Place} place @param {Json} token */
function revoke(place, { id, name }) {
  ask(
    `Revoke ${name ? `${name}’s token` : "token"} ${id}`,
    h("p", "muted", "Whatever uses it stops working at once. Its memories stay."),
    "Revoke",
    async () => {
      await call("token_revoke", { id });
      await place.redraw();
    },
  );
}
