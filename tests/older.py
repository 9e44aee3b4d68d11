"""Storing memories in the form that capture gave them in release 0.1.0."""

from uuid import uuid4

GUESS = {"session_id": "s", "key": "1", "metadata": {"kind": "decision"}, "captured": True}


def imported(wire, data, **fields):
    """Store a memory by `ingest`, which alone takes a caller's word that it was captured."""
    content = {"type": "semantic", "data": data} | fields
    item = {"origin": uuid4().hex, "steps": [{"content": content}]}
    (result,) = wire.ok("ingest", items=[item])["results"]
    assert result["outcome"] == "added", result
    return result["id"]
