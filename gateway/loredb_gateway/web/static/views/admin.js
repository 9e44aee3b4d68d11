// For admins: namespaces with their quotas, tokens, and the audit trail.

import { call } from "../api.js";
import { h } from "../dom.js";
import { bytes, namespaceName, number } from "../format.js";
import { ask, button, field, heading, panel, table, tabs } from "../parts/controls.js";
import { caution } from "../parts/notices.js";
import { pagedTable } from "../parts/paging.js";
import { tokens } from "../parts/tokens.js";
import { changed, link } from "../route.js";
import { audit } from "./audit.js";

const TABS = new Map([
  ["namespaces", namespaces],
  ["tokens", tokens],
  ["audit", audit],
]);

/** @param {Place} place */
export async function admin(place) {
  const open = [...TABS.keys()].find((name) => name === place.params.get("tab")) ?? "namespaces";
  /** @type {Parameters<typeof tabs>[1]} */
  const choices = [...TABS.keys()].map((tab) => [
    link("admin", { tab }),
    tab[0].toUpperCase() + tab.slice(1),
    tab === open,
  ]);
  return [
    heading("Admin", "The whole server."),
    tabs("Admin", choices),
    place.at &&
      open !== "audit" &&
      caution("These have no history, so they are shown as they are now."),
    await TABS.get(open)?.(place),
  ];
}

/** @param {Place} place @returns {Promise<Child>} */
async function namespaces(place) {
  const stats = await call("stats");
  const { max_records, max_bytes, rate_qps } = stats.tenant_limits ?? {};
  /** @param {Json} usage */
  const cells = ({ namespace, ...used }) => [
    h("a", { href: link("review", { ns: namespace }) }, namespaceName(namespace)),
    share(used.records, max_records, number),
    share(used.bytes, max_bytes, bytes),
    namespace &&
      !place.at &&
      h(
        "div",
        "actions",
        button("Rename", () => rename(place, namespace), "quiet"),
        button("Purge", () => purge(place, namespace), "quiet danger"),
      ),
  ];
  return [
    stats.missing_shards.length > 0 &&
      caution(`These shards did not answer: ${stats.missing_shards.join(", ")}.`),
    panel(
      "Namespaces",
      place.namespaces.length
        ? await pagedTable(place, ["Name", "Memories", "Size", "Actions"], place.namespaces, cells)
        : h("p", "muted", "A namespace appears with its first memory."),
    ),
    panel(
      "Quotas for each namespace",
      table(
        ["Of", "Limit", "Set by"],
        [
          [
            "Memories",
            max_records ? number(max_records) : "None",
            h("code", "", "--tenant-max-records"),
          ],
          ["Size", max_bytes ? bytes(max_bytes) : "None", h("code", "", "--tenant-max-bytes")],
          [
            "Requests a second",
            rate_qps ? number(rate_qps) : "None",
            h("code", "", "--tenant-rate-qps"),
          ],
        ],
      ),
    ),
  ];
}

/** @param {number} used @param {number | undefined} most @param {(value: number) => string} format */
function share(used, most, format) {
  return most
    ? [
        h("meter", {
          value: used,
          max: most,
          high: 0.9 * most,
          "aria-label": "Share of the quota",
        }),
        ` ${format(used)} of ${format(most)}`,
      ]
    : format(used);
}

/** @param {Place} place @param {string} name */
function rename(place, name) {
  const fields = [
    h("p", "muted", "Tokens and projects go by name, and do not follow it."),
    field("New name", h("input", { name: "new_name", value: name, required: true })),
  ];
  ask(`Rename ${name}`, fields, "Rename", async ({ new_name }) => {
    await call("namespace_rename", { old_name: name, new_name });
    if (name === place.namespace) location.hash = changed({ ns: new_name });
    else await place.redraw();
  });
}

/** @param {Place} place @param {string} name */
function purge(place, name) {
  const fields = [
    caution("This erases every memory and version in it, and cannot be undone."),
    field(
      "Type its name to confirm",
      h("input", { name: "typed", autocomplete: "off", required: true }),
    ),
  ];
  ask(`Purge ${name}`, fields, "Purge for good", async ({ typed }) => {
    if (typed !== name) throw new Error("That is not its name.");
    await call("purge", { namespace: name });
    if (name === place.namespace) location.hash = changed({ ns: null });
    else await place.redraw();
  });
}
