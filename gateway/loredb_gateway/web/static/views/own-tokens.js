// The tokens of whoever is signed in.

import { call } from "../api.js";
import { h } from "../dom.js";
import { heading } from "../parts/controls.js";
import { empty } from "../parts/notices.js";
import { pagedTable } from "../parts/paging.js";
import { expiry, reach, revokeButton } from "../parts/tokens.js";

/** @param {Place} place */
export async function ownTokens(place) {
  const head = heading(
    "Your tokens",
    "Revoke one that has leaked, or that you no longer use. An admin makes new ones.",
  );
  if (!place.whoami.user)
    return [
      head,
      empty(
        "Tokens are off",
        "Anyone who reaches this server can do anything. Add a token under Admin.",
      ),
    ];
  const { tokens, current, revocable } = await call("own_token_list", {}, place.signal);
  /** @param {Json} token */
  const cells = (token) => [
    [
      h("code", "", token.id),
      " ",
      token.id === current && h("span", "badge semantic", "in use here"),
    ],
    reach(token),
    expiry(token),
    revocable.includes(token.id)
      ? revokeButton(place, token, "own_token_revoke", token.id === current)
      : h("span", "muted", "Allows more than this one"),
  ];
  const list = await pagedTable(place, ["Id", "May use", "Expires", "Actions"], tokens, cells);
  return [head, h("div", "panel", list)];
}
