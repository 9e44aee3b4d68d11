"""The pacing, percentiles, plot and inputs of `loredb loadtest`."""

from math import isnan
from threading import Event
from xml.etree import ElementTree

import pytest

from loredb.model.errors import LoreError
from loredb_cli.loadtest import pacing
from loredb_cli.loadtest.drivers.base import RequestError
from loredb_cli.loadtest.pacing import Prepared, send_requests
from loredb_cli.loadtest.plot import plot_svg
from loredb_cli.loadtest.texts import read_questions
from loredb_cli.loadtest.timing import Timing, percentiles
from loredb_cli.loadtest.traffic import parse_mix


class Simulated(Event):
    """A clock, the waits on it, and a server whose every request says how long it takes."""

    now_s = 0.0

    def wait(self, seconds):
        self.now_s += seconds

    def send(self, seconds):
        self.now_s += seconds


def simulate(monkeypatch, durations_s, **options):
    world = Simulated()
    monkeypatch.setattr(pacing, "perf_counter", lambda: world.now_s)
    requests = [Prepared("get", {}, seconds) for seconds in durations_s]
    return send_requests([world], requests, stop=world, **options)["get"]


def test_at_a_fixed_rate_a_stall_counts_against_every_request_that_it_delays(monkeypatch):
    durations_s = [0.25, 3, 0.25, 0.25, 0.25, 0.25]
    timing = simulate(monkeypatch, durations_s, rate=1)
    assert list(timing.latencies_ms) == [250, 3000, 2250, 1500, 750, 250]
    assert timing.sent_late == 3
    assert list(simulate(monkeypatch, durations_s).latencies_ms) == [250, 3000, 250, 250, 250, 250]


def test_requests_that_never_left_are_errors(monkeypatch):
    timing = simulate(monkeypatch, [0.25, 9, 0.25, 0.25], rate=1, limit_s=5)
    assert (len(timing.latencies_ms), timing.errors) == (2, {"NOT_SENT": 2})


def test_a_percentile_is_a_latency_that_some_request_had():
    assert percentiles(range(1000, 0, -1), [0, 50, 99, 99.9, 100]) == [1, 500, 990, 999, 1000]
    assert percentiles([7, 1], [50, 99]) == [1, 7]
    assert isnan(Timing().median)


def test_a_plot_takes_any_name_and_a_run_with_no_answer():
    failed = Timing()
    failed.note_failure(RequestError("TIMEOUT", ""), due_s=3)
    picture = ElementTree.fromstring(plot_svg("<&>", {"a </text>": failed}, over_time=True))
    assert {"<&>", "a </text>"} <= {node.text for node in picture}


@pytest.mark.parametrize("mix", ["", "delete", "get=0", "get=nan", "get=x", "get=1e308,ping=1e308"])
def test_a_mix_that_means_nothing_is_refused(mix):
    with pytest.raises(ValueError, match=r"none of|above 0"):
        parse_mix(mix)


def test_questions_are_read_as_editors_save_them(tmp_path):
    path = tmp_path / "questions.txt"
    path.write_bytes("Où est le café ?\r\n\r\n  why, then?  \r\n".encode("utf-16"))
    assert read_questions(path) == ["Où est le café ?", "why, then?"]
    path.write_text("\n \n")
    with pytest.raises(LoreError, match="has no questions"):
        read_questions(path)
