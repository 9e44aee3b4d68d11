// New and changed notes, to check against their evidence and to keep, edit, share, pin or drop.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { brief, counted, date, moment } from "../format.js";
import { beginning } from "../parts/beginning.js";
import { badges, memoryLink, timeOf, withCode } from "../parts/cards.js";
import { button, heading, tabs } from "../parts/controls.js";
import { difference } from "../parts/diff.js";
import { detailsOf, nameOf, quotations, support } from "../parts/evidence.js";
import { withKey } from "../parts/keys.js";
import { empty } from "../parts/notices.js";
import { paged } from "../parts/paging.js";
import { undoButton } from "../parts/undo.js";
import { VERDICTS, decide } from "../parts/verdicts.js";
import { link } from "../route.js";

/** @typedef {import("../parts/verdicts.js").Verdict} Verdict */

const TEXT_CHARS = 2000;
const MOST_SELECTED = 1000; // as many as one transaction takes

/** @param {Place} place */
export async function review(place) {
  const showsAll = place.params.get("show") === "all";
  const queue = new Queue(place, showsAll);
  let total = 0;
  const [more, personal] = await Promise.all([
    paged(place, "notes", async (cursor) => {
      const page = await place.read("review", { all: showsAll, cursor });
      total = page.total;
      queue.add(page.notes);
      return page.cursor;
    }),
    personalNotes(place),
  ]);
  const head = heading(
    "Review",
    "What your agents are told. Check each note against what was said.",
    undoButton(place),
  );
  const isUnused = !place.namespaces.some(
    (each) => each.namespace === place.namespace && each.records,
  );
  if (isUnused && !place.at) return [head, personal, beginning(place)];

  /** @param {string} label @param {boolean} isOpen */
  const tab = (label, isOpen) => [label, isOpen && h("span", "count", total.toLocaleString())];
  return [
    head,
    tabs("Notes", [
      [link("review"), tab("To review", !showsAll), !showsAll],
      [link("review", { show: "all" }), tab("All notes", showsAll), showsAll],
    ]),
    personal,
    total ? [place.mayWrite() && queue.bar, queue.list, more] : await nothingWaits(place),
  ];
}

/** The notes on the screen, and which of them are selected. */
class Queue {
  list = h("div", "results notes");
  bar = h("div", "bar-of-actions");
  /** @type {Map<Memory, HTMLElement>} */
  #cards = new Map();

  /** @param {Place} place @param {boolean} showsAll */
  constructor(place, showsAll) {
    this.place = place;
    this.showsAll = showsAll;
    if (!place.kept.has("selected")) place.kept.set("selected", new Set());
    /** Each as "id.version", so that a note which has changed since is no longer selected. @type {Set<string>} */
    this.selected = place.kept.get("selected");
  }

  /** @param {Json[]} notes as `review` gives them */
  add(notes) {
    for (const each of notes) {
      const card = noteCard(this.place, each, this.place.mayWrite() && this.#controls(each.record));
      card.autofocus = this.#cards.size === 0;
      this.#cards.set(each.record, card);
      this.list.append(card);
    }
    this.#showSelection();
  }

  /** @param {Memory} note */
  #controls(note) {
    const box = withKey("x", h("input", { type: "checkbox", "aria-label": `Select #${note.id}` }));
    box.onchange = () => this.#select([note], box.checked);
    const suitable = VERDICTS.filter((verdict) => verdict.suits(this.place, note));
    return { box, buttons: suitable.map((verdict) => this.#button(verdict, [note])) };
  }

  /** @param {Verdict} verdict @param {Memory[]} notes */
  #button(verdict, notes, label = verdict.label) {
    return withKey(
      verdict.key,
      button(label, () => this.#give(verdict, notes), verdict.style),
    );
  }

  /** Gives a verdict. The notes leave at once, so that the next key finds the next one. @param {Verdict} verdict @param {Memory[]} notes */
  async #give(verdict, notes) {
    const cards = notes.flatMap((note) => this.#cards.get(note) ?? []);
    const leavesNow = !verdict.asks?.(notes[0]) && (!this.showsAll || verdict.key === "d");
    if (leavesNow) {
      const shown = [...this.#cards.values()].filter((card) => !card.hidden);
      const position = shown.indexOf(cards[0]);
      for (const card of cards) card.hidden = true;
      const staying = shown.filter((card) => !card.hidden);
      (staying[position] ?? staying.at(-1))?.focus();
    }
    try {
      await decide(this.place, verdict, notes);
    } catch (error) {
      for (const card of cards) card.hidden = false;
      cards[0].focus();
      throw error;
    }
  }

  /** @param {Memory[]} notes @param {boolean} isWanted */
  #select(notes, isWanted) {
    for (const note of notes) {
      if (isWanted) this.selected.add(versionName(note));
      else this.selected.delete(versionName(note));
    }
    this.#showSelection();
  }

  #showSelection() {
    const all = [...this.#cards.keys()];
    const chosen = all.filter((note) => this.selected.has(versionName(note)));
    for (const [note, card] of this.#cards) {
      const box = card.querySelector("input");
      if (box) box.checked = this.selected.has(versionName(note));
    }
    const hadFocus = document.activeElement?.id === "select-all";
    const everything = withKey("a", h("input", { type: "checkbox", id: "select-all" }));
    everything.checked = chosen.length > 0 && chosen.length === all.length;
    everything.indeterminate = chosen.length > 0 && !everything.checked;
    everything.onchange = () => this.#select(all.slice(0, MOST_SELECTED), everything.checked);
    fill(
      this.bar,
      h(
        "label",
        "check",
        everything,
        chosen.length ? `${chosen.length} selected` : `Select the ${all.length} shown`,
      ),
      chosen.length ? this.#selectionControls(chosen) : keyHints(),
    );
    if (hadFocus) everything.focus();
  }

  /** @param {Memory[]} chosen */
  #selectionControls(chosen) {
    const buttons = VERDICTS.filter((verdict) => !verdict.singly).map((verdict) => {
      const notes = chosen.filter((note) => verdict.suits(this.place, note));
      return notes.length > 0 && this.#button(verdict, notes, `${verdict.label} ${notes.length}`);
    });
    const clear = button("Clear", () => this.#select(chosen, false));
    return h("div", "actions selection", buttons, withKey("Escape", clear));
  }
}

/** @param {Memory} note */
const versionName = (note) => `${note.id}.${note.version}`;

function keyHints() {
  const hints = [
    ["j k", "move"],
    ["x", "select"],
    ["a", "all"],
    ["u", "undo"],
  ];
  return h(
    "p",
    "hint keys",
    hints.map(([keys, does]) =>
      h(
        "span",
        "",
        keys.split(" ").map((key) => h("kbd", "", key)),
        does,
      ),
    ),
  );
}

/** @param {Place} place @param {Json} shown as `review` gives it @param {false | { box: Child, buttons: Child }} controls */
function noteCard(place, { record: note, earlier_text: earlier, support: testimonies }, controls) {
  const { reviewed, general } = detailsOf(note);
  const text = brief(note.data, TEXT_CHARS);
  return h(
    "article",
    { class: "card note", id: `note-${note.id}`, tabindex: -1, "aria-label": `Note #${note.id}` },
    controls && controls.box,
    h(
      "div",
      "stack",
      h(
        "div",
        "details",
        badges(note, place),
        earlier && !reviewed && h("span", "badge changed", "changed"),
        general === true && h("span", "", "For most tasks"),
        reviewed && h("span", "", `Reviewed by ${nameOf(reviewed.user, place)}`),
        h("time", { title: moment(timeOf(note)) }, date(timeOf(note))),
        memoryLink(note.id),
      ),
      h("p", { class: "prose claim", dir: "auto" }, withCode(text)),
      earlier &&
        !reviewed &&
        h("div", "earlier", h("p", "hint", "What changed"), difference(earlier, text)),
      quotations(testimonies, place),
      h("footer", "", support(note, place), h("div", "actions", controls && controls.buttons)),
    ),
  );
}

/** Points to the notes that wait in the user's own namespace. @param {Place} place */
async function personalNotes(place) {
  const ns = `user/${place.whoami.user}`;
  if (ns === place.namespace || !place.namespaces.some((each) => each.namespace === ns))
    return null;
  const { total } = await place.read("review", { namespace: ns, limit: 1 });
  const label = `${counted(total, "personal note")} of yours`;
  return (
    total > 0 &&
    h("p", "muted", "Also to review: ", h("a", { href: link("review", { ns }) }, label), ".")
  );
}

/** Says why the list is empty, and what would fill it. @param {Place} place */
async function nothingWaits(place) {
  if (place.at) return empty("No note waited then", "Choose a later time.");
  const [{ count }, { waiting }] = await Promise.all([
    place.read("count", { notes: true }),
    call("distil_status", { namespace: place.namespace }, place.signal),
  ]);
  const title = count ? "Nothing to review" : "No notes yet";
  return waiting
    ? empty(
        title,
        `${counted(waiting, "session")} of yours can still be turned into notes. In the project’s folder, run:`,
        "loredb distil",
      )
    : empty(title, "New notes appear here, and so does any note whose text changes.");
}
