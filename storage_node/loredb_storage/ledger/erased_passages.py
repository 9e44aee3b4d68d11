"""Keeping an erased text out of later imports, wherever in their files it has moved to.

Erasing a mirrored memory leaves a salted digest of each of its lines, scoped by who could see it.
Only the whole passage is kept out, as nobody knows which line was the reason: once that line is
taken out of the file, the others may come back.
"""

from itertools import product

from loredb.model.memories import owner_of
from loredb.model.notes import imported_of
from loredb.v1.record_pb2 import Memory
from loredb_storage.disk import keys
from loredb_storage.ledger.catalog import Collection
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import Version

MAX_LINES = 32  # the longest of a passage stand for it
MAX_LINES_CHECKED = 2000
MIN_TELLING_CHARS = 16  # a shorter passage, such as "Accepted", is kept out of its own file only
_ANY_FILE = ""
_DIGEST_BYTES = 8


def note_erasure(transaction: Transaction, version: Version) -> None:
    """Record the passage of a memory that is being erased, if it was imported from a file."""
    file, lines = _passage_of(version.content)
    if sum(map(len, lines)) >= MIN_TELLING_CHARS:
        file = _ANY_FILE
    scope = (file, owner_of(version.content))
    longest = sorted(lines, key=len, reverse=True)[:MAX_LINES]
    digests = [_digest(transaction, scope, line) for line in longest]
    for digest in digests:
        transaction.changes[_place(version.collection, digest)] = b"".join(digests)


def has_erased_passage(
    transaction: Transaction, collection: Collection, content: Memory, surroundings: str, user: str
) -> bool:
    """Tell whether a text has a part of an erased passage, the rest of which is in or around it."""
    if not collection.state.erasures:
        return False
    file, lines = _passage_of(content)
    for scope in product((_ANY_FILE, file), (None, user)):
        own = {_digest(transaction, scope, line) for line in lines[:MAX_LINES_CHECKED]}
        found = (transaction.get(_place(collection, digest)) for digest in own)
        passages = set(filter(None, found))
        if not passages:
            continue
        around = _lines_of(surroundings)[:MAX_LINES_CHECKED]
        present = own | {_digest(transaction, scope, line) for line in around}
        for passage in passages:
            starts = range(0, len(passage), _DIGEST_BYTES)
            if all(passage[start : start + _DIGEST_BYTES] in present for start in starts):
                return True
    return False


def _passage_of(content: Memory) -> tuple[str, list[str]]:
    """Give the mark of an imported memory's file, and its lines below any heading."""
    imported = imported_of(content)
    if "file" not in imported:
        return "", []
    lines = _lines_of(content.data)
    has_heading = imported.get("title") and len(lines) > 1
    return str(imported["file"]), lines[1:] if has_heading else lines


def _lines_of(text: str) -> list[str]:
    lines = (" ".join(line.split()) for line in text.split("\n"))
    return list(dict.fromkeys(filter(None, lines)))


def _digest(transaction: Transaction, scope: tuple[str, str | None], line: str) -> bytes:
    return transaction.digest(f"{scope!r}\0{line}")[:_DIGEST_BYTES]


def _place(collection: Collection, digest: bytes) -> bytes:
    return keys.section(collection.number, keys.ERASED_LINES) + digest
