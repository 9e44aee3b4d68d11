// Lists that come a page at a time.

import { h } from "../dom.js";
import { button, row, table } from "./controls.js";

const MOST_PAGES_RESTORED = 20;
const ROWS = 50;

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

/**
 * Makes a table of items that are all at hand, and draws it a page at a time.
 *
 * @template T
 * @param {Place} place
 * @param {string[]} headings
 * @param {T[]} items
 * @param {(item: T) => Child[]} cells
 */
export async function pagedTable(place, headings, items, cells) {
  const list = table(headings, []);
  list.classList.add("stacks");
  /** A narrow screen shows each row as lines, which need their headings. @param {T} item */
  const labelledRow = (item) => {
    const element = row(cells(item));
    [...element.cells].forEach((cell, index) => (cell.dataset.label = headings[index]));
    return element;
  };
  const load = async (start = 0) => {
    const end = start + ROWS;
    list.querySelector("tbody")?.append(...items.slice(start, end).map(labelledRow));
    return end < items.length && end;
  };
  return [list, await paged(place, headings.join(), load, "Show more")];
}
