"""Fits capture's weights.json to the tuning sessions. Run it with `python -m bench.agent.fit`."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from loredb_query.capture import worth
from loredb_query.capture.facts import accepts, messages

from bench.agent.sessions import TUNING, Labelled, read_sessions
from loredb.v1.agent_pb2 import Turn

MIN_SESSIONS = 4  # a feature seen in fewer is more likely a subject than a way of speaking
RIDGE = 1.0
OTHER_FACTS = 0.6  # missing one of those matters less than missing a decision
STEPS, MOMENTUM, RATE = 1500, 0.95, 1e-4
NEGLIGIBLE = 0.04

Example = tuple[worth.Features, bool, float]  # and its label, and how much it counts


def _examples(session: Labelled) -> Iterator[Example]:
    kinds = {"user": Turn.KIND_USER, "assistant": Turn.KIND_ASSISTANT, "tool": Turn.KIND_COMMAND}
    turns = (Turn(kind=kinds[turn["role"]], text=turn.get("text")) for turn in session.turns)
    said = [message for _, message in messages(turns)]
    for message, following in pairwise([*said, said[0]]):
        accepted = message.role == "assistant" and following is not said[0] and accepts(following)
        for position, sentence in enumerate(message.sentences):
            keep = session.is_worth_keeping(sentence.text)
            lesser = keep and not session.is_decision(sentence.text)
            yield message.features(position, accepted), keep, OTHER_FACTS if lesser else 1


def fit(sessions: list[Labelled]) -> worth.Features:
    by_session = [list(_examples(session)) for session in sessions]
    seen = Counter(n for each in by_session for n in {n for features, *_ in each for n in features})
    column_of = {
        name: n for n, name in enumerate(sorted(n for n in seen if seen[n] >= MIN_SESSIONS))
    }
    examples = [example for each in by_session for example in each]
    cells = [
        (r, column_of[n], v)
        for r, e in enumerate(examples)
        for n, v in e[0].items()
        if n in column_of
    ]
    rows, columns, values = map(np.array, zip(*cells, strict=True))
    labels, counts = np.array([example[1:] for example in examples]).T
    weights, step = np.zeros(len(column_of)), np.zeros(len(column_of))
    for _ in range(STEPS):
        odds = np.bincount(rows, weights[columns] * values)
        errors = counts * (labels - 1 / (1 + np.exp(-odds)))
        step = MOMENTUM * step + RATE * (
            np.bincount(columns, errors[rows] * values) - RIDGE * weights
        )
        weights += step
    return {
        n: round(w, 2)
        for n, w in zip(column_of, weights.tolist(), strict=True)
        if abs(w) >= NEGLIGIBLE
    }


if __name__ == "__main__":
    fitted = json.dumps(fit(read_sessions(TUNING)), ensure_ascii=False, separators=(",", ":"))
    Path(worth.__file__).with_name(worth.WEIGHTS).write_text(fitted + "\n")
