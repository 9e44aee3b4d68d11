// All that a view shows is in its address, such as #/search?ns=shop&q=redis, so it can be shared.

const MOST_ENTRIES = 50; // as many as a browser can go back through

export function current() {
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { view: path || "review", params: new URLSearchParams(query.join("?")) };
}

/** @param {string} view @param {Params} params those that are null or empty are left out */
function address(view, params) {
  const given = Object.entries(params).filter(
    ([name, value]) => value || (name === "ns" && value === ""),
  );
  return `#/${view}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

/** Another view, in the same namespace and at the same time. @param {string} view @param {Params} params */
export function link(view, params = {}) {
  const here = current().params;
  return address(view, { ns: here.get("ns"), at: here.get("at"), ...params });
}

/** This view, with some parameters changed. @param {Params} changes */
export function changed(changes) {
  const { view, params } = current();
  return address(view, { ...Object.fromEntries(params), ...changes });
}

/** Changes the address without drawing again, or adding to the history. @param {Params} changes */
export const note = (changes) => history.replaceState(history.state, "", changed(changes));

/** @type {Map<number, Map<string, any>>} */
const keptByEntry = new Map();

/** Gives what this entry of the browser's history keeps while the tab is open. */
export function kept() {
  if (!history.state) history.replaceState({ entry: Math.random() }, "");
  const { entry } = history.state;
  const state = keptByEntry.get(entry) ?? new Map();
  keptByEntry.delete(entry); // so that the map stays in order of use
  keptByEntry.set(entry, state);
  if (keptByEntry.size > MOST_ENTRIES) keptByEntry.delete([...keptByEntry.keys()][0]);
  return state;
}
