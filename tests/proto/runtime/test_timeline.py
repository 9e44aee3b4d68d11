import pytest

from loredb.runtime import timeline as module
from loredb.runtime.timeline import Stage, Timeline, current_timeline


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(module, "perf_counter", clock)
    token = current_timeline.set(Timeline("id"))
    yield clock
    current_timeline.reset(token)


def test_nested_stages_add_up_and_a_histogram_gets_the_whole(clock):
    observed = []
    clock.now = 1
    with Stage("search", observed.append):
        clock.now = 3
        with Stage("storage.candidates"):
            clock.now = 10
        clock.now = 11
    seconds = current_timeline.get().seconds_by_stage(15)
    assert seconds == {"other": 5, "search": 3, "storage.candidates": 7}
    assert observed == [10]


def test_stages_that_overlap_are_not_counted_twice(clock):
    first = Stage("embed")
    second = Stage("storage.candidates")
    first.__enter__()
    clock.now = 2
    second.__enter__()
    clock.now = 3
    first.__exit__(None, None, None)
    clock.now = 7
    second.__exit__(None, None, None)
    seconds = current_timeline.get().seconds_by_stage(7)
    assert seconds == {"other": 0, "embed": 2, "storage.candidates": 5}


def test_a_stage_that_times_out_is_counted(clock):
    observed = []
    with pytest.raises(TimeoutError), Stage("search", observed.append):
        clock.now = 2
        raise TimeoutError
    assert current_timeline.get().seconds_by_stage(2)["search"] == 2
    assert observed == [2]
