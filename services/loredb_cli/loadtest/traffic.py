"""The requests of a load test. None of them counts as a use of a memory."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import isfinite
from random import Random

from loredb_cli.loadtest.site import Sample, Site
from loredb_cli.loadtest.texts import made_up_memory, questions_about, shuffled_for_ever
from loredb_client.results import Json

KINDS = ("recall", "search", "get", "insert", "ping")

Mix = dict[str, float]  # each kind of request, with its share


def parse_mix(text: str, kinds: Sequence[str] = KINDS) -> Mix:
    """Read a mix such as `recall=9,insert=1`, or raise ValueError. A share left out is 1."""
    mix = {}
    for part in text.split(","):
        kind, _, share = map(str.strip, part.partition("="))
        if kind not in kinds:
            raise ValueError(f"{kind!r} is none of {', '.join(kinds)}")
        rule = f"the share of {kind} must be a number above 0, not {share!r}"
        try:
            mix[kind] = float(share or 1)
        except ValueError:
            raise ValueError(rule) from None
        if not (mix[kind] > 0 and isfinite(sum(mix.values()))):
            raise ValueError(rule)
    return mix


def draw_kinds(mix: Mix, random: Random) -> Iterator[str]:
    """Give kinds of request without end, each as often as its share says."""
    kinds = list(mix)
    weights = list(accumulate(mix.values()))
    while True:
        yield from random.choices(kinds, cum_weights=weights)


class Traffic:
    """Makes requests of each of the KINDS."""

    def __init__(
        self, site: Site, sample: Sample, questions: Sequence[str], random: Random
    ) -> None:
        self._site = site
        self._ids = sample.ids
        self._random = random
        if questions:
            self._questions = shuffled_for_ever(questions, random)
        else:
            self._questions = questions_about(sample.texts, random)

    def request(self, kind: str) -> Json:
        """Make a new request of one kind."""
        match kind:
            case "recall" | "search":
                return self._site.read(kind, query=next(self._questions))
            case "get":
                return self._site.read(kind, id=self._random.choice(self._ids))
            case "insert":
                return self._site.insert([made_up_memory(self._random)])
            case _:
                return {"operation": kind}
