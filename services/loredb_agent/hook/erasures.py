"""Clearing what the hook's own files hold of sessions that have been erased on the server."""

import time
from contextlib import suppress
from pathlib import Path

from loredb_agent import Json, state
from loredb_agent.hook.session import Session
from loredb_agent.state.activity import Activity
from loredb_agent.state.places import state_folder

_WORDS_IN_A_CURSOR = ("failures", "earlier")  # the second is from release 0.1.0


def clear_erased(session: Session) -> None:
    """Ask what has been erased since the last call, and take its words out of the hook's files.

    Call it before the spool is delivered, which would bring an erased session back.
    """
    positions_file = session.activity.folder / "erasures.json"
    positions = state.read(positions_file)  # by user
    user = session.whoami["user"]
    reply = session.wire.call("erasures", after=positions.get(user, 0))
    may_concern_any_session = reply["capped"] or "purged_age_ms" in reply
    if not (reply["sessions"] or may_concern_any_session):
        return

    _drop_spooled(session, reply)
    folder = state_folder() / "sessions"
    digests = {erased["digest"] for erased in reply["sessions"]}
    if may_concern_any_session:  # the files do not say which namespace they are for
        digests |= {path.stem for path in folder.glob("*.cursor")}
    cleared = [_clear_cursor(folder / f"{digest}.cursor") for digest in digests]
    for erased in reply["sessions"]:
        if "whole_age_ms" in erased:
            _drop_if_older(folder / f"{erased['digest']}.prompt", erased["whole_age_ms"])
    if all(cleared):  # else the next call is told of these sessions again
        state.write(positions_file, positions | {user: reply["position"]})


def forget_positions(activity: Activity) -> None:
    """Have the next `clear_erased` ask for every erasure, and not only for the new ones."""
    activity.clear("erasures")


def _drop_spooled(session: Session, reply: Json) -> None:
    """Drop the undelivered captures that were made before their session or namespace went."""
    ages_ms = {each["digest"]: each.get("whole_age_ms") for each in reply["sessions"]}
    for path in session.spool.waiting():
        digest = state.digest(state.read(path).get("session_id"))
        for age_ms in (ages_ms.get(digest), reply.get("purged_age_ms")):
            if age_ms is not None:
                _drop_if_older(path, age_ms)


def _drop_if_older(path: Path, age_ms: int) -> None:
    """Delete a file that is this old. Ages are compared, as the server's clock may differ."""
    with suppress(FileNotFoundError):
        if time.time() - path.stat().st_mtime >= age_ms / 1000:
            path.unlink()


def _clear_cursor(path: Path) -> bool:
    """Take the words out of a cursor, but keep its place. Give False if a hook has the file."""
    if not any(map(state.read(path).get, _WORDS_IN_A_CURSOR)):
        return True
    try:
        with state.locked(path, wait=False) as cursor:
            for field in _WORDS_IN_A_CURSOR:
                cursor.pop(field, None)
    except BlockingIOError:
        return False
    return True
