// Markdown that the server has parsed, as elements.

import { h } from "../dom.js";
import { link } from "../route.js";

const PLAIN_TAGS = new Set(
  "blockquote br code em hr li p s strong tbody td th thead tr ul".split(" "),
);
const OUTSIDE = /^(https?:\/\/|mailto:)/i;

/** Builds each node. One of an unknown kind gives only its content. @param {Json[]} nodes @returns {Child[]} */
export const markup = (nodes) => nodes.map(element);

/** @param {Json} node @returns {Child} */
function element({ tag, text, children, href, document, start }) {
  const content = [text, markup(children)];
  if (PLAIN_TAGS.has(tag)) return h(tag, "", content);
  if (tag === "pre") return h("pre", { class: "scrolls", tabindex: 0 }, content);
  if (tag === "ol") return h("ol", { start }, content);
  if (tag === "table") return h("div", { class: "scrolls", tabindex: 0 }, h("table", "", content));
  // The page has an outline of its own, which a note's headings must not break.
  if (/^h[1-6]$/.test(tag)) return h("p", "", h("strong", "", content));
  if (!children.length) return content; // a link with no text has nothing to click
  if (document) return h("a", { href: link("wiki", { doc: document }) }, content);
  if (OUTSIDE.test(href)) return h("a", { href, title: href, rel: "noreferrer nofollow" }, content);
  return content;
}
