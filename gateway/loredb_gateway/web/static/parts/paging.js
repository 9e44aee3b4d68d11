// Lists that come a page at a time.

import { h } from "../dom.js";
import { button } from "./controls.js";

const MOST_PAGES_RESTORED = 20;

/**
 * Loads a list's first page, and gives the button that loads each further one.
 *
 * After Back or a redraw, as many pages are loaded as were open. They are read afresh, so that
 * nothing edited or erased meanwhile is shown as it was.
 *
 * @param {Place} place
 * @param {string} name tells this list from the view's others, and changes when its filter does
 * @param {(cursor: any) => Promise<unknown>} load shows a page, and gives the next one's cursor
 */
export async function paged(place, name, load, label = "Show older") {
  const key = `pages of ${name}`;
  const wanted = Math.min(place.kept.get(key) ?? 1, MOST_PAGES_RESTORED);
  let cursor = await load(undefined);
  let pages = 1;
  for (; cursor && pages < wanted; pages++) cursor = await load(cursor);

  const more = button(label, async () => {
    cursor = await load(cursor);
    place.kept.set(key, ++pages);
    more.hidden = !cursor;
  });
  const holder = h("div", "more", more);
  more.hidden = !cursor;
  return holder;
}
