// Asking for a token.

import { h } from "../dom.js";
import { checkbox, field, valuesOf } from "../parts/controls.js";
import { forgetToken, keepToken, token } from "../session.js";

/** @param {() => unknown} redraw */
export function signIn(redraw) {
  const form = h(
    "form",
    "panel stack sign-in",
    h("img", { src: "static/icon.svg", alt: "" }),
    h("h1", "", "Sign in"),
    h(
      "p",
      "muted",
      "This server needs a token. An admin makes one with ",
      h("code", "", "loredb token add"),
      ".",
    ),
    field(
      "Token",
      h("input", {
        name: "token",
        type: "password",
        maxlength: 512,
        autocomplete: "current-password",
        required: true,
        autofocus: true,
      }),
    ),
    checkbox("Stay signed in on this device", { name: "stay" }),
    token() &&
      h("p", { class: "failure", role: "alert" }, "That token is unknown, expired or revoked."),
    h("button", "primary", "Sign in"),
  );
  forgetToken();
  form.onsubmit = (event) => {
    event.preventDefault();
    const values = valuesOf(form);
    keepToken(values.token.trim(), Boolean(values.stay));
    redraw();
  };
  return form;
}
