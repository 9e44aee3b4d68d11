"""Blind batches of questions for a judge, and the verdicts that have come back.

A verdict is filed under a hash of what was judged, whichever run made it, so it is asked for once.
"""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase

from loredb_client.results import Json

INSTRUCTIONS = Path(__file__).parents[1] / "instructions"
MAX_QUESTIONS_CHARS = 86_000  # with its instructions, a batch stays under 90,000
MAX_TEXTS = 20  # in one question about an item
CHOICES = {
    "note": ("keep", "passing", "unclear", "untrue"),
    "injection": ("helps", "noise", "misleads"),
    "conflict": ("real", "false"),
}


@dataclass(frozen=True, order=True)
class Case:
    """One thing to be judged. For the kind `item`, that is whether `text` conveys `subject`."""

    kind: str
    subject: str
    text: str = ""

    @property
    def digest(self) -> str:
        """The name under which its verdict is filed."""
        return digest_of(self.kind, self.subject, self.text)


Question = list[Case]  # several texts for one item, or else a single case


def digest_of(*parts: object) -> str:
    """Hash some values."""
    return sha256(json.dumps(parts).encode()).hexdigest()[:20]


class Verdicts:
    """The folder `WORK/judging`, whose `manifests` say what each question of a batch stands for."""

    def __init__(self, work: Path) -> None:
        self._folder = work / "judging"
        self._known: dict[str, str] = {}
        self._awaited: dict[str, str] = {}  # the batch that asks for each
        for name in ("batches", "answers", "manifests"):
            (self._folder / name).mkdir(parents=True, exist_ok=True)
        for path in sorted(self._folder.glob("manifests/*.json")):
            self._read(path.stem, json.loads(path.read_text()))

    def __getitem__(self, case: Case) -> str:
        return self._known[case.digest]

    def missing(self, cases: Iterable[Case]) -> set[Case]:
        """Pick out the cases that have no verdict."""
        return {case for case in cases if case.digest not in self._known}

    def any_conveys(self, cases: Iterable[Case]) -> bool:
        """Say whether any of these texts was judged to convey its item."""
        return any(self[case] == "yes" for case in cases)

    def ask(self, cases: Iterable[Case]) -> list[Path]:
        """Write batches for the cases not yet asked about, and list all that these cases await."""
        missing = self.missing(cases)
        new = sorted(case for case in missing if case.digest not in self._awaited)
        for kind in ("item", *CHOICES):
            for batch in _batches(_questions([case for case in new if case.kind == kind])):
                self._write(kind, batch)
        names = {self._awaited[case.digest] for case in missing}
        return [self._folder / "batches" / f"{name}.txt" for name in sorted(names)]

    def _write(self, kind: str, questions: list[Question]) -> None:
        """Write one batch for the judge, and its manifest."""
        number = len(list(self._folder.glob("manifests/*.json"))) + 1
        name = f"{number:03}-{kind}"
        answers = self._folder / "answers" / f"{name}.txt"
        parts = [
            (INSTRUCTIONS / f"judge-{kind}.md").read_text(),
            f"There are {len(questions)} questions. Open no other file. Write your lines, and "
            f"nothing else, to {answers}\n",
        ]
        digests = {}
        for position, question in enumerate(questions, 1):
            parts.append(f"===== q{position}\n{_question_text(question)}\n")
            digests[f"q{position}"] = [case.digest for case in question]
        batch = self._folder / "batches" / f"{name}.txt"
        batch.write_text("\n".join(parts), encoding="utf-8", errors="replace")
        manifest = {"kind": kind, "questions": digests}
        (self._folder / "manifests" / f"{name}.json").write_text(json.dumps(manifest))
        self._read(name, manifest)

    def _read(self, name: str, manifest: Json) -> None:
        """Take in a batch's answers. A question whose line is missing or wrong is asked again."""
        answers = self._folder / "answers" / f"{name}.txt"
        if not answers.exists():
            for digests in manifest["questions"].values():
                self._awaited |= dict.fromkeys(digests, name)
            return
        for line in answers.read_text().lower().splitlines():
            words = re.findall(r"\w+", line)
            if words and (digests := manifest["questions"].get(words[0])):
                self._known |= _parse_answer(manifest["kind"], digests, words[1:])


def _parse_answer(kind: str, digests: list[str], words: list[str]) -> dict[str, str]:
    """Turn the words of one answer into verdicts by digest. A malformed answer gives none."""
    if not words:
        return {}
    if kind != "item":
        return {digests[0]: words[0]} if words[0] in CHOICES[kind] else {}
    lettered = dict(zip(ascii_lowercase, digests, strict=False))
    if words != ["none"] and not set(words) <= lettered.keys():
        return {}
    return {digest: "yes" if letter in words else "no" for letter, digest in lettered.items()}


def _questions(cases: list[Case]) -> list[Question]:
    """Gather the texts for each item into one question, and shuffle both texts and questions."""
    generator = random.Random(0)
    by_subject: dict[str, list[Case]] = defaultdict(list)
    for case in generator.sample(cases, len(cases)):
        by_subject[case.subject].append(case)
    questions = [
        group[start : start + MAX_TEXTS]
        for group in by_subject.values()
        for start in range(0, len(group), MAX_TEXTS)
    ]
    generator.shuffle(questions)
    return questions


def _batches(questions: list[Question]) -> Iterator[list[Question]]:
    """Split questions into batches that a judge can read at once."""
    batch: list[Question] = []
    chars = 0
    for question in questions:
        size = len(_question_text(question)) + len("===== q1000\n\n\n")
        if batch and chars + size > MAX_QUESTIONS_CHARS:
            yield batch
            batch = []
            chars = 0
        batch.append(question)
        chars += size
    if batch:
        yield batch


def _question_text(question: Question) -> str:
    first = question[0]
    if first.kind != "item":
        return first.subject
    lines = [f"ITEM: {first.subject}"]
    for letter, case in zip(ascii_uppercase, question, strict=False):
        lines.append(f"({letter}) {case.text}")
    return "\n".join(lines)
