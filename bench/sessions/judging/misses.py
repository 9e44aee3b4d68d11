"""What went wrong in a run, item by item, for tuning."""

from collections.abc import Iterator

from bench.sessions.corpus import SET_ASIDE
from bench.sessions.judging.cases import Cases
from bench.sessions.judging.verdicts import Verdicts
from bench.sessions.plain import shortened
from loredb_client.results import Json

RESULT_CHARS = 140


def misses(cases: Cases, verdicts: Verdicts) -> Iterator[str]:
    """Give the lines of one project's list. A project that is set aside shows nothing."""
    yield f"\n# {cases.run.run}, {cases.run.project}"
    if cases.run.project in SET_ASIDE:
        yield "This project is set aside, so its misses are not listed."
    elif cases.outcome.rules:
        for rule, shown in cases.rules:
            if not verdicts.any_conveys(shown):
                yield f"- {rule['session']}: {rule['item']}"
    else:
        yield "\n## Items that became no note"
        for item in cases.items:
            if not verdicts.any_conveys(item.noted):
                yield f"- {_described(item.key)}"
        yield "\n## Repeats that had not been shown"
        yield from _repeats(cases, verdicts)
        yield "\n## Searches that missed"
        yield from _searches(cases, verdicts)
        yield "\n## Notes that are not worth keeping"
        for note, case in cases.notes:
            if verdicts[case] != "keep":
                yield f"- {verdicts[case]}, {', '.join(note['sessions'])}: {note['text']}"


def _repeats(cases: Cases, verdicts: Verdicts) -> Iterator[str]:
    order = list(cases.outcome.developers)
    for item in cases.items:
        notes = [note for case, note in item.noted.items() if verdicts[case] == "yes"]
        for repeat, shown in item.repeats:
            if verdicts.any_conveys(shown):
                continue
            session = repeat["session"]
            before = order[: order.index(session)]
            yield f"- {session}:{repeat['line']} ({cases.outcome.developers[session]})"
            yield f"    repeats {_described(item.key)}"
            existing = [note for note in notes if note["sessions"][0] in before]
            for note in existing:
                owner = f"{note['namespace']}, {note['visibility']}, by {note['author']}"
                yield f"    a note existed by then ({owner}): {note['text']}"
            if not notes:
                yield "    it has no note"
            elif not existing:
                yield "    its note came later"


def _searches(cases: Cases, verdicts: Verdicts) -> Iterator[str]:
    for item in cases.items:
        if not verdicts.any_conveys(item.found):
            yield f"- {_described(item.key)}"
            yield f"    it has {'a' if verdicts.any_conveys(item.noted) else 'no'} note"
            yield f"    asked: {item.key['task']}"
            for case in item.found:
                yield f"    found: {shortened(case.text, RESULT_CHARS)}"


def _described(key: Json) -> str:
    return f"{key['session']}:{key['line']} ({key['kind']}, by the {key['by']}) {key['item']}"
