"""The memories that are tied to a file, for when the agent first reads or edits it."""

import time

from loredb.citations import file_tag
from loredb_agent.code.checkout import Checkout
from loredb_agent.hook import state
from loredb_agent.hook.session import Session
from loredb_agent.hook.wire import Json

CONSIDERED, SHOWN, MAX_CHARS = 40, 3, 500
REMEMBERED = 500


def tied_to_the_file(session: Session) -> Json | None:
    """In the form of a recall's reply."""
    given, checkout = session.event.get("tool_input"), Checkout(session.settings.project)
    named = isinstance(given, dict) and (given.get("file_path") or given.get("notebook_path"))
    if not (isinstance(named, str) and (path := checkout.inside(named))):
        return None
    with state.locked(session.file("shown")) as shown:
        if path in (seen := shown.get("files", [])):
            return None
        shown["files"] = [*seen, path][-REMEMBERED:]
    tags = [file_tag(name) for name in (path, *checkout.former_names(path))]
    ask = {"match": "any", "order": "newest", "top_k": CONSIDERED, "track_usage": False}
    found = session.wire.call("search", tags=tags, valid_at=time.time_ns() // 1_000_000, **ask)[
        "records"
    ]
    edges = (edge for record in found for edge in record.get("relationships", ()))
    unwanted = {
        *shown.get("ids", ()),
        *(edge["to_id"] for edge in edges if edge.get("kind") == "supersedes"),
    }
    records = [record for record in found if record["id"] not in unwanted]
    records.sort(key=lambda record: (record["type"] == "episodic", -_when(record)))
    context = f"About {' '.join(path.split())}:\n" + "".join(map(_line, records[:SHOWN]))
    return {"records": records[:SHOWN], "context": context, "tokens": len(context) // 3}


def _when(record: Json) -> int:
    return max(int(record.get("occurred_at") or record["updated"]), 0)


def _line(record: Json) -> str:
    date = time.strftime("%Y-%m-%d", time.gmtime(_when(record) // 1000))
    label = ", ".join(
        filter(None, (f"#{record['id']}", date, record.get("author"), record.get("source")))
    )
    text = record["data"] if len(record["data"]) <= MAX_CHARS else f"{record['data'][:MAX_CHARS]}…"
    return "\n  ".join(f"- [{label}] {text}".splitlines()) + "\n"
