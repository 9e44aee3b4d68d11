"""The project's own sessions, with what is worth keeping in each. All are model-labelled."""

import json
from dataclasses import dataclass
from pathlib import Path

from bench.agent.host import Json

TUNING = Path(__file__).with_name("sessions-tuning.jsonl")


@dataclass(frozen=True)
class Labelled:
    id: str
    turns: list[Json]
    decisions: list[list[str]]  # each by quotes from the sentences that state it
    keep: list[str]  # quotes from the other sentences that are worth keeping

    def is_decision(self, text: str) -> bool:
        return any(quote in text for quotes in self.decisions for quote in quotes)

    def is_worth_keeping(self, text: str) -> bool:
        return self.is_decision(text) or any(quote in text for quote in self.keep)


def read_sessions(path: Path) -> list[Labelled]:
    return [Labelled(**json.loads(line)) for line in path.read_text().splitlines()]
