// The audit trail, which is a tab of the admin's view.

import { call } from "../api.js";
import { h } from "../dom.js";
import { moment, namespaceName, number } from "../format.js";
import { memoryLink } from "../parts/cards.js";
import { panel, row, table } from "../parts/controls.js";
import { paged } from "../parts/paging.js";
import { changed } from "../route.js";

/** @param {Place} place @returns {Promise<Child>} */
export async function audit(place) {
  const user = place.params.get("user");
  const list = table(["When", "Who", "Did", "In", "To"], []);
  const more = await paged(place, "audit", async (cursor) => {
    const page = await call("audit", { user, end_time: place.at, limit: 50, cursor });
    for (const event of page.events) list.querySelector("tbody")?.append(row(cells(event)));
    return page.cursor;
  });
  const whose =
    user &&
    h("p", "muted", `Only ${user}. `, h("a", { href: changed({ user: null }) }, "Show everyone"));
  return [panel("Audit trail", whose, list), more];
}

/** @param {Json} event @returns {Child[]} */
function cells({ time, user, action, namespace, collection, ids, subject }) {
  const named = ids.slice(0, 4).map((/** @type {number} */ id) => [memoryLink(id), " "]);
  return [
    moment(time),
    user ? h("a", { href: changed({ user }) }, user) : h("span", "muted", "the server"),
    action.replace("_", " "),
    namespace === undefined ? "–" : namespaceName(namespace),
    subject ||
      (collection
        ? `${number(ids.length)} in ${collection}`
        : [named, ids.length > 4 && `and ${number(ids.length - 4)} more`]),
  ];
}
