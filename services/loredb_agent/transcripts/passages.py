"""Making text fit to be sent: redacted, bounded, and with what was pasted marked as such.

Until the last step, who wrote a passage is held beside its text and not in it. So no text can
forge or close the mark, and no redaction or cut can lose it.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from loredb_agent.redaction import REDACTED, without_asides, without_secrets
from loredb_agent.transcripts.echoes import Echoes

MAX_TEXT_CHARS = 12_000
MAX_COMMAND_CHARS = 400
MAX_PASSAGES = 200  # their marks have to fit into a turn too
MARGIN_CHARS = 2500  # more than a secret and its cue take
_FENCES = ("```", "~~~")
_MAIL_HEADERS = r"(?m)^(?:(?:From|To|Cc|Subject|Date|Sent):[ \t][^\n]*\n){2}"


class Passage(NamedTuple):
    """A stretch of a message, which the person either typed or pasted."""

    text: str
    is_pasted: bool = False


def clean(text: str, max_chars: int, echoes: Echoes) -> str:
    """Redact a text of which nothing was pasted, and cut out its middle if it is too long."""
    return clean_passages([Passage(text)], max_chars, echoes)


def clean_passages(passages: list[Passage], max_chars: int, echoes: Echoes) -> str:
    """Give a message as one redacted text, with its pasted passages marked.

    A long one keeps both of its ends, as a request often follows a pasted log.
    """

    def without_any_secret(text: str) -> str:
        return echoes.remove_from(without_secrets(text, echoes.found))

    if len(passages) > MAX_PASSAGES:
        rest = "".join(passage.text for passage in passages[MAX_PASSAGES:-1])
        passages = [*passages[:MAX_PASSAGES], Passage(rest, is_pasted=True), passages[-1]]
    passages = _redacted(passages, lambda text: without_asides(text, echoes.found))
    half = max_chars // 2
    window = half + 2 * MARGIN_CHARS
    length = _length(passages)
    if length <= 2 * window:
        passages = _redacted(passages, without_any_secret)
        length = _length(passages)
        if length <= max_chars:
            return _marked(passages)
        head = _slice(passages, 0, half)
        tail = _slice(passages, length - half, length)
    else:
        # Only the ends are searched. A secret that the window splits may go unrecognised,
        # so the margin on that side is never kept.
        head = _redacted(_slice(passages, 0, window), without_any_secret)
        head = _slice(head, 0, min(half, _length(head) - MARGIN_CHARS))
        tail = _redacted(_slice(passages, length - window, length), without_any_secret)
        tail = _slice(tail, max(_length(tail) - half, MARGIN_CHARS), _length(tail))
    return _marked([*head, _ellipsis(passages, head, tail), *tail])


def with_mail_as_pasted(passages: list[Passage]) -> list[Passage]:
    """Take an e-mail for pasted, from its headers on, as nothing shows where it ends."""
    for index, passage in enumerate(passages):
        if passage.is_pasted or ("From:" not in passage.text and "Subject:" not in passage.text):
            continue
        if headers := re.search(_MAIL_HEADERS, passage.text):
            before = Passage(passage.text[: headers.start()])
            mail = passage.text[headers.start() :]
            mail += "".join(later.text for later in passages[index + 1 :])
            return [*passages[:index], before, Passage(mail, is_pasted=True)]
    return passages


def _length(passages: list[Passage]) -> int:
    return sum(len(passage.text) for passage in passages)


def _slice(passages: list[Passage], start: int, end: int) -> list[Passage]:
    """Give what lies between two positions of the passages' joined text."""
    kept = []
    position = 0
    for passage in passages:
        if text := passage.text[max(start - position, 0) : max(end - position, 0)]:
            kept.append(Passage(text, passage.is_pasted))
        position += len(passage.text)
    return kept


def _redacted(passages: list[Passage], redact: Callable[[str], str]) -> list[Passage]:
    """Redact the passages as one text, as a cue may be typed and its secret pasted."""
    if len(passages) == 1:
        return [Passage(redact(passages[0].text), passages[0].is_pasted)]
    whole = "".join(passage.text for passage in passages)
    pieces = redact(whole).split(REDACTED)
    kept = []
    position = 0
    for number, between_secrets in enumerate(pieces, 1):
        piece = between_secrets
        if piece not in whole:
            piece = piece.lstrip("]")  # left over when one secret was found inside another
        is_last = number == len(pieces)
        start = whole.rfind(piece, position) if is_last else whole.find(piece, position)
        if start < 0:  # it cannot be placed, so it must not count as typed
            kept.append(Passage(piece, is_pasted=True))
        else:
            position = start + len(piece)
            kept += _slice(passages, start, position)
        if not is_last:
            removed = _slice(passages, position, position + 1)
            kept.append(Passage(REDACTED, any(passage.is_pasted for passage in removed)))
    return _merged(kept)


def _ellipsis(whole: list[Passage], head: list[Passage], tail: list[Passage]) -> Passage:
    """Stand in for the middle, and for any code fence that it leaves unpaired."""
    text = " … "
    for fence in _FENCES:
        if (_count_typed(fence, whole) - _count_typed(fence, head + tail)) % 2:
            text += f"\n{fence}\n"
    is_within_paste = text == " … " and all(each.is_pasted for each in head[-1:] + tail[:1])
    return Passage(text, is_within_paste)


def _count_typed(fence: str, passages: list[Passage]) -> int:
    return sum(passage.text.count(fence) for passage in passages if not passage.is_pasted)


def _merged(passages: list[Passage]) -> list[Passage]:
    """Join neighbours that have the same author."""
    merged: list[Passage] = []
    for passage in passages:
        if merged and merged[-1].is_pasted == passage.is_pasted:
            merged[-1] = Passage(merged[-1].text + passage.text, passage.is_pasted)
        elif passage.text:
            merged.append(passage)
    return merged


def _marked(passages: list[Passage]) -> str:
    """Join the passages into one text, with `<pasted>` tags around those that were pasted."""
    message = ""
    passages = _merged(passages)
    typed_fences = [fence for fence in _FENCES if _count_typed(fence, passages)]
    for passage in passages:
        text = passage.text
        if "<" in text:
            text = re.sub(r"(?i)<(?=/?pasted>)", "&lt;", text)
        if not passage.is_pasted:
            message += text
        elif text.strip():
            # A fence or a quotation that is open around the mark must not end inside it.
            for fence in typed_fences:
                text = text.replace(fence, "'''")
            if message.rpartition("\n")[2].lstrip().startswith(">"):
                message += "\n"
            message += f"<pasted>{text}</pasted>"
    # A host may cut a text between the halves of a surrogate pair, and one half is not UTF-8.
    return message.strip().encode(errors="replace").decode()
