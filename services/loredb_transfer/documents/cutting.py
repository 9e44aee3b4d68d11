"""Cutting a section into parts that are small enough to be recalled one by one."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from loredb_transfer.documents.blocks import Block, Kind

MAX_PART_CHARS = 1200
_BREAKS = ("\n", ". ", "。", "? ", "？", "! ", "！", "; ", "；", "，", " ")  # the best first


class Part(NamedTuple):
    """Some of a section's blocks, with no blank lines between them."""

    text: str
    blocks: tuple[int, ...]  # how many lines each has
    continues: bool  # the first is the rest of a block that was cut


def parts_of(blocks: Iterable[Block]) -> Iterator[Part]:
    """Join blocks while they fit, and cut one that does not fit by itself."""
    return _packed((piece for block in blocks for piece in _pieces_of(block)), MAX_PART_CHARS)


def _pieces_of(block: Block) -> Iterator[Part]:
    if block.kind is not Kind.TABLE or len(block.text) <= MAX_PART_CHARS:
        return _cut_up(block.text, MAX_PART_CHARS)
    # Tables are often padded to line up, and a row means little without its header.
    titles, _, *rows = (" ".join(line.split()) for line in block.text.split("\n"))
    header = titles + "\n|" + "---|" * len(titles.strip("|").split("|"))
    room = MAX_PART_CHARS - len(header)
    if room < MAX_PART_CHARS // 2 or not rows:
        return _cut_up(block.text, MAX_PART_CHARS)
    pieces = (piece for row in rows for piece in _cut_up(row, room))
    return (_piece(f"{header}\n{some.text}") for some in _packed(pieces, room))


def _piece(text: str, continues: bool = False) -> Part:
    return Part(text, (text.count("\n") + 1,), continues)


def _cut_up(text: str, max_chars: int) -> Iterator[Part]:
    return (_piece(each, continues=index > 0) for index, each in enumerate(_cut(text, max_chars)))


def _packed(pieces: Iterable[Part], max_chars: int) -> Iterator[Part]:
    part = None
    for piece in pieces:
        if part and len(part.text) + len(piece.text) > max_chars:
            yield part
            part = None
        if piece.text.strip("\n"):
            part = _joined(part, piece) if part else _piece(piece.text.strip("\n"), piece.continues)
    if part:
        yield part


def _joined(part: Part, piece: Part) -> Part:
    text = f"{part.text}\n{piece.text}".rstrip("\n")
    blocks = part.blocks[:-1] if piece.continues else part.blocks
    return Part(text, (*blocks, text.count("\n") + 1 - sum(blocks)), part.continues)


def _cut(text: str, max_chars: int) -> Iterator[str]:
    """Cut at the best break in the second half of each window, or else at the window's end."""
    start = 0
    while len(text) - start > max_chars:
        end = start + max_chars
        for mark in _BREAKS:
            if (found := text.rfind(mark, start + max_chars // 2, end)) >= 0:
                end = found + len(mark)
                break
        yield text[start:end].rstrip()
        start = end
    yield text[start:]
