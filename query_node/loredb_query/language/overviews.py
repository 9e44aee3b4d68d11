"""The task of writing an area's overview, and the checks of its answer, which is untrusted."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from string import Template

from loredb_query.language.answers import BadAnswerError, object_in
from loredb_query.language.quotations import invented_in
from loredb_query.language.task import Note, line_of
from loredb_query.language.words import is_printable, on_one_line, subjects_of

MAX_SENTENCES = 6
ASKED_WORDS = 120
MAX_CHARS = 1500  # which leaves a model room to miscount
MAX_CITED = 6
STEM_CHARS = 4

Sentence = tuple[str, list[int]]  # its text, and the ids of the notes that it cites


def task_text(task: str, area: str, notes: Sequence[Note], problem: str) -> str:
    """Write the task. Each quoted text is on one line, so that none can pose as a heading."""
    instructions = _instructions().substitute(
        task=task, most_sentences=MAX_SENTENCES, most_words=ASKED_WORDS, most_cited=MAX_CITED
    )
    ending = "END OF THE NOTES. Answer now."
    if problem:
        ending += f" An earlier answer was refused, as {on_one_line(problem)}."
    heading = f"NOTES ON THE PAGE {on_one_line(area)}"
    return "\n".join((instructions, heading, *map(line_of, notes), "", ending, ""))


def sentences_in(answer: str, area: str, notes: Mapping[int, str]) -> list[Sentence]:
    """Check the whole answer against the notes' texts, and give it. One fault refuses it all."""
    listed = object_in(answer, "sentences")["sentences"]
    if not 0 < len(listed) <= MAX_SENTENCES:
        raise BadAnswerError(f"it has {len(listed)} sentences, and needs 1 to {MAX_SENTENCES}")
    sentences = []
    faults = []
    for number, given in enumerate(listed, 1):
        try:
            sentences.append(_sentence(given, area, notes))
        except BadAnswerError as fault:
            faults.append(f"sentence {number} {fault}")
    if sum(len(text) for text, _ in sentences) > MAX_CHARS:
        faults.append(f"it has over {MAX_CHARS} characters")
    if faults:
        raise BadAnswerError("; ".join(faults[:3]))
    return sentences


def _sentence(given: object, area: str, notes: Mapping[int, str]) -> Sentence:
    """Read one sentence, or raise a BadAnswerError that says what it lacks."""
    if not isinstance(given, dict) or not isinstance(given.get("text"), str):
        raise BadAnswerError('needs "text"')
    text = on_one_line(given["text"])
    if not 0 < len(text) <= MAX_CHARS:
        raise BadAnswerError(f'needs "text", of at most {MAX_CHARS} characters')
    if not is_printable(text):
        raise BadAnswerError("has control characters in its text")

    cited = _cited(given.get("notes"), notes)
    known = "\n".join(notes[each] for each in cited)
    if invented := invented_in(text, f"{area}\n{known}"):
        raise BadAnswerError(f"names {', '.join(invented[:3])[:80]}, which its notes lack")
    if _stems(text).isdisjoint(_stems(known)):
        raise BadAnswerError("has no subject in common with its notes")
    return text, cited


def _cited(given: object, notes: Mapping[int, str]) -> list[int]:
    ids = {str(note_id): note_id for note_id in notes}
    numbers = [str(each).removeprefix("#") for each in given] if isinstance(given, list) else []
    if not 0 < len(numbers) <= MAX_CITED or not ids.keys() >= set(numbers):
        raise BadAnswerError(f'needs "notes": the numbers of 1 to {MAX_CITED} of the notes shown')
    return [ids[number] for number in dict.fromkeys(numbers)]


def _stems(text: str) -> set[str]:
    return {word[:STEM_CHARS] for word in subjects_of(text)}


@cache
def _instructions() -> Template:
    return Template(files("loredb_query.language").joinpath("overview.txt").read_text("utf-8"))
