"""The table of figures, with a column for each run."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from statistics import median
from typing import Any

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from bench.harness import tables
from bench.sessions import runs
from bench.sessions.judging.cases import Cases
from bench.sessions.judging.verdicts import Case, Verdicts

TOKENIZER = "openai-community/gpt2"
NOTHING = "—"
METHOD = (
    "The key and the verdicts are model-labelled. Where a sample was judged, each project's is "
    "scaled up to its whole, so the percentage may differ from the counts. Tokens are counted "
    f"with the BPE tokenizer of {TOKENIZER}. What distilling reads includes repeated tasks, and a "
    "session with no task counts as 0."
)

Columns = dict[str, list[Cases]]  # each run's projects, by its name


@dataclass(frozen=True)
class Tally:
    """How many cases got a verdict, of those that were judged, and by estimate of all."""

    hits: int
    judged: int
    population: int
    estimate: float

    def __str__(self) -> str:
        if self.judged == self.population:
            return _share(self.hits, self.judged)
        share = self.estimate / self.population
        return f"{share:.0%} ({self.hits} of {self.judged} sampled from {self.population:,})"


def table(columns: Columns, verdicts: Verdicts) -> str:
    """Make the table from each run's projects, pooled."""
    figures = [_figures(projects, verdicts) for projects in columns.values()]
    measures = dict.fromkeys(measure for column in figures for measure in column)
    rows = [[name, *(column.get(name, NOTHING) for column in figures)] for name in measures]
    return tables.table(["", *columns], rows)


def _figures(projects: list[Cases], verdicts: Verdicts) -> dict[str, str]:
    figures: dict[str, str] = {}
    if real := [each for each in projects if not each.outcome.rules]:
        figures |= _note_figures(real, verdicts)
        figures |= _injection_figures(real, verdicts)
        conflicts = [(each.conflicts, each.outcome.conflicts_listed) for each in real]
        figures["Listed conflicts that are real"] = str(_tally(conflicts, "real", verdicts))
        figures["Tokens that distilling reads for the median session"] = _distilling_tokens(real)
    if rules := [cases for each in projects for _, cases in each.rules]:
        figures["sde-bench's rules that reach a teammate"] = _conveyed(rules, verdicts)
    return figures


def _note_figures(projects: list[Cases], verdicts: Verdicts) -> dict[str, str]:
    sessions = sum(len(each.outcome.developers) for each in projects)
    made = sum(each.outcome.notes_made for each in projects)
    notes = [([case for _, case in each.notes], len(each.outcome.notes)) for each in projects]
    items = [item for each in projects for item in each.items]
    repeats = [cases for item in items for _, cases in item.repeats]
    return {
        "Notes a session": f"{made / sessions:.2f} ({made:,} in {sessions})",
        "Notes worth keeping": str(_tally(notes, "keep", verdicts)),
        "Lasting items that become a note": _conveyed([item.noted for item in items], verdicts),
        "Repeated corrections that the agent had been shown beforehand": _conveyed(
            repeats, verdicts
        ),
        "Lasting items in the top 5 of a search for a related task": _conveyed(
            [item.found for item in items], verdicts
        ),
    }


def _injection_figures(projects: list[Cases], verdicts: Verdicts) -> dict[str, str]:
    sessions = sum(len(each.outcome.developers) for each in projects)
    prompts = sum(len(each.prompts) for each in projects)
    samples = [(each.injections, len(each.injected_prompts)) for each in projects]
    misleading = _tally(samples, "misleads", verdicts)
    if misleading.judged < misleading.population:
        estimate = misleading.estimate
        misled = f"{estimate / prompts:.1%} (about {estimate:.0f} of {prompts:,})"
    else:
        misled = _share(misleading.hits, prompts)
    tokens = sum(_tokens(event["text"]) for each in projects for event in each.events)
    return {
        "Prompts that get an injection": _share(misleading.population, prompts),
        "Those injections that help": str(_tally(samples, "helps", verdicts)),
        "Prompts that are misled": misled,
        "Injected tokens a session, briefing included": f"{tokens / sessions:,.0f}",
    }


def _distilling_tokens(projects: list[Cases]) -> str:
    totals: list[int] = []
    for project in projects:
        read: Counter[str] = Counter()
        for record in project.run.read(runs.TASKS):
            read[record["session"]] += _tokens(record["task"])
        totals.extend(read[session] for session in project.outcome.developers)
    return f"{median(totals):,.0f}" if any(totals) else NOTHING


def _tally(samples: list[tuple[list[Case], int]], wanted: str, verdicts: Verdicts) -> Tally:
    """Pool samples, each of which is given with the size of what it was drawn from."""
    hits = 0
    estimate = 0.0
    for cases, population in samples:
        if count := sum(verdicts[case] == wanted for case in cases):
            hits += count
            estimate += population * count / len(cases)
    judged = sum(len(cases) for cases, _ in samples)
    return Tally(hits, judged, sum(population for _, population in samples), estimate)


def _conveyed(groups: Iterable[Iterable[Case]], verdicts: Verdicts) -> str:
    """Give the share of the groups of texts in which any conveys its item."""
    results = [verdicts.any_conveys(cases) for cases in groups]
    return _share(sum(results), len(results))


def _share(count: int, total: int) -> str:
    if not total:
        return f"{NOTHING} (0 of 0)"
    decimals = 1 if 0 < count / total < 0.1 else 0
    return f"{count / total:.{decimals}%} ({count:,} of {total:,})"


def _tokens(text: str) -> int:
    return len(_encoder()(text).ids)


@cache
def _encoder() -> Callable[[str], Any]:
    return Tokenizer.from_file(hf_hub_download(TOKENIZER, "tokenizer.json")).compile().encode
