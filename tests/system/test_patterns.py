"""None of our regular expressions takes time out of proportion to its text.

The patterns are found in the source, so a new one is tried too. Each is given long runs of the
pieces that it is made of, which is what makes a pattern backtrack.
"""

import ast
import importlib
import re
import signal
from contextlib import contextmanager, suppress
from random import Random

import pytest

from tests.support import ROOT

FOLDERS = ("proto", "storage_node", "query_node", "gateway", "services")
LENGTH = 30_000
# Of the processor's time, for a text that a linear pattern reads in a few milliseconds.
ALLOWED_S = 0.4
TEXTS = 40
USUAL_PIECES = (" ", "a", "A", "1", "\n", ".", "-", "a ", "a.", "a-", "a/", "`", '"', "[", "<")
SEARCHING = {"search", "findall", "finditer", "sub", "subn", "split"}
ANCHORED = {"match", "fullmatch"}


class TooSlowError(Exception):
    pass


@contextmanager
def processor_limit(seconds):
    def interrupt(*_):
        raise TooSlowError

    previous = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def patterns():
    """Give each pattern, where it is, and whether it is only ever tried at a text's start."""
    for folder in FOLDERS:
        for path in sorted((ROOT / folder).rglob("*.py")):
            source = path.read_text()
            if "\nimport re\n" in source:
                name = ".".join(path.relative_to(ROOT / folder).with_suffix("").parts)
                module = importlib.import_module(name)
                yield from constants_in(module, source)
                yield from calls_in(module, source)


def constants_in(module, source):
    for name, value in vars(module).items():
        if not re.search(rf"(?m)^{name}(:.*)? = ", source):
            continue
        if isinstance(value, re.Pattern):
            uses = set(re.findall(rf"\b{name}\.(\w+)", source))
            yield f"{module.__name__}.{name}", value, bool(uses) and uses <= ANCHORED
        elif not isinstance(value, str):
            for place, pattern in enumerate(patterns_within(value)):
                yield f"{module.__name__}.{name}[{place}]", pattern, False


def patterns_within(value):
    """Look through a table. The hook leaves its patterns as text until it needs them."""
    if isinstance(value, re.Pattern) or (isinstance(value, str) and "(?P<" in value):
        yield re.compile(value)
    elif isinstance(value, dict | tuple | list):
        for each in value.items() if isinstance(value, dict) else value:
            yield from patterns_within(each)


def calls_in(module, source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Call(ast.Attribute(ast.Name("re"), use), [argument, *_]):
                if use in SEARCHING | ANCHORED:
                    with suppress(NameError):  # it is made of what the function was given
                        text = eval(ast.unparse(argument), vars(module))
                        yield f"{module.__name__}:{node.lineno}", re.compile(text), use in ANCHORED


def hostile_texts(pattern):
    source = pattern.pattern if isinstance(pattern.pattern, str) else pattern.pattern.decode()
    random = Random(source.encode(errors="surrogatepass"))
    own = re.findall(r"[A-Za-z]{2,} ?|[^\w\\]", re.sub(r"\\[a-zA-Z]", " ", source)) or ["a"]
    runs = [("", piece) for piece in USUAL_PIECES]
    for _ in range(TEXTS):
        pieces = [random.choice(random.choice([own, USUAL_PIECES])) for _ in range(3)]
        runs.append((random.choice(own), "".join(pieces[: random.randint(1, 3)])))
    for start, unit in runs:
        yield start, unit, start + unit * (LENGTH // len(unit)) + "\x01\n\x01"


def slow_input(pattern, is_anchored):
    """Give the start and the repeated part of a text that takes too long, if there is one."""
    run = pattern.fullmatch if is_anchored else pattern.findall
    for start, unit, text in hostile_texts(pattern):
        try:
            with processor_limit(ALLOWED_S):
                run(text if isinstance(pattern.pattern, str) else text.encode())
        except TooSlowError:
            return start, unit
    return None


def test_every_pattern_takes_linear_time():
    found = list(patterns())
    assert len(found) > 150
    slow = {place: slow_input(pattern, is_anchored) for place, pattern, is_anchored in found}
    assert {place: text for place, text in slow.items() if text} == {}


@pytest.mark.parametrize("source", [r"\s*\d*>", r"(?:\w+ ?)+;"])
def test_a_quadratic_or_exponential_pattern_is_caught(source):
    assert slow_input(re.compile(source), is_anchored=False)
