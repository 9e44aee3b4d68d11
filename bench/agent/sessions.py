"""The project's own sessions, with what is worth keeping in each. All are model-labelled."""

import json
from dataclasses import dataclass
from pathlib import Path

from bench.agent.host import HostSession, Json
from bench.deployment import Deployment
from bench.pages import Row
from loredb_client import Client

TUNING, HELD_OUT = (Path(__file__).with_name(f"sessions-{n}.jsonl") for n in ("tuning", "held-out"))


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


def capture_row(path: Path, server: Deployment, home: Path) -> Row:
    worthy, caught, sessions = [], [], read_sessions(path)
    for session in sessions:
        host = HostSession(home, port=server.port, token="root", namespace="labelled")
        host.converse(*session.turns)
        with Client(port=server.port, token="root") as client:
            facts = [
                each.data for each in client.search(session_id=host.id, type="semantic", top_k=99)
            ]
        worthy += [session.is_worth_keeping(fact) for fact in facts]
        caught += [any(q in fact for q in quotes for fact in facts) for quotes in session.decisions]
    shares = (f"{sum(each) / len(each):.0%} of {len(each)}" for each in (worthy, caught))
    return len(sessions), *shares
