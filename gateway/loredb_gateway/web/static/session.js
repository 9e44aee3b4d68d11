// This browser's token. Signing out in one tab signs out of all of them.
//
// No tab can reach another's own storage. So a tab's token counts only while the mark of the last
// sign-out, which all tabs share, is the one that it was kept under. That also holds for a tab that
// was asleep or closed at the time.

const TOKEN = "loredb.token";
const SIGNED_OUT = "loredb.signed-out";

export function token() {
  const isStale = sessionStorage.getItem(SIGNED_OUT) !== localStorage.getItem(SIGNED_OUT);
  return (!isStale && sessionStorage.getItem(TOKEN)) || localStorage.getItem(TOKEN);
}

/** @param {string} secret */
export function keepToken(secret, beyondThisTab = false) {
  const mark = localStorage.getItem(SIGNED_OUT);
  if (mark) sessionStorage.setItem(SIGNED_OUT, mark);
  else sessionStorage.removeItem(SIGNED_OUT);
  sessionStorage.removeItem(TOKEN);
  (beyondThisTab ? localStorage : sessionStorage).setItem(TOKEN, secret);
}

/** Forgets the token in use, which the server has refused. */
export function forgetToken() {
  if (token() === localStorage.getItem(TOKEN)) localStorage.removeItem(TOKEN);
  sessionStorage.removeItem(TOKEN);
}

export function signOut() {
  localStorage.removeItem(TOKEN);
  localStorage.setItem(SIGNED_OUT, String(Math.random()));
  startAfresh();
}

/** Starts this tab afresh when another signs out. */
export function followOtherTabs() {
  addEventListener("storage", (event) => event.key === SIGNED_OUT && startAfresh());
}

/** Reloads the page, so that nothing which the last user saw or typed stays in it. */
function startAfresh() {
  sessionStorage.removeItem(TOKEN);
  location.reload();
}
