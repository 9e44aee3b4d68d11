"""What a person plainly asks to have remembered, or lays down beyond doubt.

This is all that is kept without a model. People seldom announce what lasts, and no rule can pick
the rest out, so it errs far towards keeping nothing: the turns themselves can still be searched.
"""

import re
from dataclasses import dataclass

from loredb_query.language.own_words import own_words
from loredb_query.language.prose import paragraphs
from loredb_query.language.words import count_subjects

MAX_NOTE_CHARS = 400
MAX_NOTES = 3
SHORT_MESSAGE_CHARS = 700  # in a longer one, "always" and "never" mostly specify the task in hand


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text.replace("'", "['’]?"), re.IGNORECASE | re.VERBOSE)


_LEAD_IN = r"^\W*(?:(?:no|ok|okay|also|and|but|oh|so|btw|please|just|hey)\b\W+){0,3}"
_ANNOUNCES = _pattern(
    rf"""{_LEAD_IN}(?:remember(?:[:,]|\ (?:that|to|we|our|i|always|never)\b)|for\ future\ reference)
    | \b(?:from\ now\ on|going\ forward|as\ a\ rule|for\ all\ future)\b
    | {_LEAD_IN}in\ (?:the\ )?future\b
    | {_LEAD_IN}we(?:'ve|\ have)?\ (?:decided|agreed|settled\ on)\b
    | {_LEAD_IN}(?:our|team|project)\ (?:convention|policy|rule)(?::|\ is\b)
    | \b(?:ab\ (?:jetzt|sofort)|wir\ haben\ (?:entschieden|beschlossen)|désormais|dorénavant
        |a\ partir\ de\ a[gh]ora|de\ ahora\ en\ adelante|отныне)\b
    | ^请?請?[记記]住|[从從][现現]在(?:起|[开開]始)|以[后後](?:都|一律)|我[们們][决決]定|今後は
    """
)
# "You never run the tests" and "we always get a timeout" are complaints.
_COMMANDS = _pattern(
    rf"""{_LEAD_IN}(?:we\ |(?:we|you)\ (?:should|must)\ |make\ sure\ (?:to|you)\ )?
    (?:always(?!\ forget)|never(?!\ mind)|do\ ?n[o']t\ ever)
    \ (?!(?:\w+ed|\w+[^su\W]s|ha(?:d|ve)|g[eo]t|seen?|saw|said|hit|end\ up|run\ into)\b)"""
)
_PREFERS = _pattern(rf"{_LEAD_IN}i\ (?:always\ |generally\ |usually\ )?prefer\b")
_OF_THE_SPEAKER = _pattern(
    r"""\b(?:i(?:'m|\ am|\ prefer|\ like|\ use|\ work)|me|my
    | ask\ (?:first|before|for\ permission)|without\ asking)\b"""
)
_OF_THE_PROJECT = _pattern(r"\b(?:(?:this|our)\ (?:project|repo\w*|codebase|team)|my(?!\ name))\b")
_DOUBTFUL = _pattern(
    r"""[?？]|:\s*$
    | \b(?:maybe|perhaps|might|probably|i\ (?:think|guess|wonder)|not\ sure|what\ if
    | for\ now|for\ the\ moment|today|this\ time)\b"""
)
# Without the conversation around it, nobody could tell what such a word points at.
_POINTS_AT = _pattern(
    r"""\b(?:this|these|those)\b(?!\ (?:project|repo|repository|codebase|team))
    | \b(?:here|above|below|option|former|latter)\b|\bthe\ (?:first|second|third|last|other)\b
    | \b(?:always|never|ever|prefer|to|on)\ (?:\w+\ )?(?:it|that|them)\b"""
)
_CUE_WORDS = _pattern(r"\b(?:always|ever|remember|prefer|decided|agreed|forward|future)\b")
_GIVES_REASON = _pattern(r"^(?:because|otherwise|that\ way|the\ reason)\b")
_NO_PART_OF_IT = re.compile(r"\A/[\w:-]+ | ?\[Image #\d+\]")  # a slash command, or an attachment


@dataclass(frozen=True, slots=True)
class Stated:
    """A sentence of the person's that is kept as a note."""

    text: str
    personal: bool  # it is about the speaker, and not the project
    everywhere: bool  # and it holds in their other projects too
    general: bool  # it is a rule for how to work, and not a choice in one area


def stated_in(message: str) -> list[Stated]:
    """Find the sentences of a person's message that are worth keeping as they stand."""
    typed = _NO_PART_OF_IT.sub("", own_words(message))
    typed = re.sub(r"(?<=\w)\.\. ", ". ", typed)  # some people end every sentence so
    is_short = len(typed) <= SHORT_MESSAGE_CHARS
    found = []
    for sentences in paragraphs(typed):
        for sentence, following in zip(sentences, [*sentences[1:], ""], strict=False):
            if not _lays_down(sentence, is_short):
                continue
            text = f"{sentence} {following}" if _GIVES_REASON.match(following) else sentence
            personal = bool(_PREFERS.match(sentence) or _OF_THE_SPEAKER.search(sentence))
            everywhere = personal and not _OF_THE_PROJECT.search(sentence)
            general = personal or bool(re.search(r"(?i)\b(?:always|never)\b", sentence))
            if len(text) <= MAX_NOTE_CHARS:
                found.append(Stated(text, personal, everywhere, general))
    return list(dict.fromkeys(found))[:MAX_NOTES]


def _lays_down(sentence: str, in_a_short_message: bool) -> bool:
    """Say whether a sentence settles something, and can be understood on its own."""
    is_bare = _COMMANDS.match(sentence) or _PREFERS.match(sentence)
    if not (_ANNOUNCES.search(sentence) or (is_bare and in_a_short_message)):
        return False
    if _DOUBTFUL.search(sentence) or _POINTS_AT.search(sentence):
        return False
    return count_subjects(_CUE_WORDS.sub("", sentence)) > 0
