"""How a section of an imported document says where it stands in that.

{"layout": {"place": 2.5, "blocks": [3, 1], "continues": true}}

Sections are in the order of their `place`. A section's text has no blank lines between its
paragraphs, tables and the like, so `blocks` has the number of lines in each. With `continues`, the
first is the rest of the previous section's last. Release 0.1.0 recorded none of this.
"""

from typing import Any

from loredb.model.notes import imported_of, metadata_of
from loredb.v1.record_pb2 import Memory

LAYOUT = "layout"


def document_of(memory: Memory) -> str:
    """Name the document of which a memory is a section, or give nothing if it is none."""
    if '"checkout_time"' not in memory.metadata or not memory.source:
        return ""
    imported = imported_of(memory)
    if imported and "part" not in imported:  # such as a ticket, which is only to be searched for
        return ""
    name = imported.get("file") or metadata_of(memory).get("document")
    return name if isinstance(name, str) else ""


def layout_of(metadata: dict[str, Any]) -> dict[str, Any]:
    """Give `metadata.layout`. Any writer can set it, so its values may be of any type."""
    layout = metadata.get(LAYOUT)
    return layout if isinstance(layout, dict) else {}


def place_of(metadata: dict[str, Any]) -> float | None:
    """Give a section's place in its document, if that is recorded."""
    place = layout_of(metadata).get("place")
    return float(place) if isinstance(place, int | float) else None
