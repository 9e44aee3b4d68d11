"""Cutting a section into parts that are small enough to be recalled one by one."""

from collections.abc import Iterable, Iterator

from loredb_transfer.documents.blocks import Block, Kind

MAX_PART_CHARS = 1200
_BREAKS = ("\n", ". ", "。", "? ", "？", "! ", "！", "; ", "；", "，", " ")  # the best first


def parts_of(blocks: Iterable[Block]) -> Iterator[str]:
    """Join blocks while they fit, and cut one that does not fit by itself."""
    return _packed((piece for block in blocks for piece in _pieces_of(block)), MAX_PART_CHARS)


def _pieces_of(block: Block) -> Iterator[str]:
    if block.kind is not Kind.TABLE or len(block.text) <= MAX_PART_CHARS:
        return _cut(block.text, MAX_PART_CHARS)
    # Tables are often padded to line up, and a row means little without its header.
    titles, _, *rows = (" ".join(line.split()) for line in block.text.split("\n"))
    header = titles + "\n|" + "---|" * len(titles.strip("|").split("|"))
    room = MAX_PART_CHARS - len(header)
    if room < MAX_PART_CHARS // 2 or not rows:
        return _cut(block.text, MAX_PART_CHARS)
    pieces = (piece for row in rows for piece in _cut(row, room))
    return (f"{header}\n{some}" for some in _packed(pieces, room))


def _packed(pieces: Iterable[str], max_chars: int) -> Iterator[str]:
    part = ""
    for piece in pieces:
        if part and len(part) + len(piece) > max_chars:
            yield part
            part = ""
        part = f"{part}\n{piece}".strip("\n")
    if part:
        yield part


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
