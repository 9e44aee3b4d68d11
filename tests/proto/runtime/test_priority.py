"""When background work gets its steps. The clock moves only when a test moves it."""

import asyncio
import os
import sys
import threading

import pytest

from loredb.runtime import priority
from loredb.runtime.priority import GAP_S, IDLE_S, MAX_WAIT_S, REST_S, TURN_S, Foreground
from loredb.runtime.tasks import finish_in_background_thread, in_background_thread


class Process:
    """A process's requests, and background jobs that take a step whenever they may."""

    def __init__(self, runner):
        self._runner = runner
        self._now = 0.0
        self.foreground = Foreground(lambda: self._now)
        self._stepped = set()
        self._jobs = []

    def start(self, name):
        async def job():
            while True:
                await self.foreground.give_way()
                self._stepped.add(name)

        self._jobs.append(self._runner.get_loop().create_task(job()))

    def steps_after(self, seconds):
        """Move the clock, and name the jobs that then take a step."""
        self._now += 1.01 * seconds  # clear of rounding
        self._stepped.clear()
        for _ in range(20):
            self._runner.run(asyncio.sleep(0))
        return self._stepped


@pytest.fixture
def process(monkeypatch):
    monkeypatch.setattr(priority, "POLL_S", 0)
    with asyncio.Runner() as runner:
        process = Process(runner)
        process.start("job")
        yield process


def test_an_idle_process_works_without_rest(process):
    assert all(process.steps_after(TURN_S) for _ in range(10))


def test_a_job_waits_for_every_request_and_then_for_a_gap(process):
    with process.foreground:
        with process.foreground:
            assert not process.steps_after(0)
        assert not process.steps_after(GAP_S)
    assert not process.steps_after(0)
    assert process.steps_after(GAP_S)


def test_while_requests_are_expected_a_job_rests_between_turns(process):
    with process.foreground:
        pass
    assert process.steps_after(GAP_S)
    assert not process.steps_after(TURN_S)
    assert process.steps_after(REST_S)
    assert process.steps_after(IDLE_S)
    assert process.steps_after(TURN_S)


def test_a_request_interrupts_a_turn_that_began_in_a_gap(process):
    with process.foreground:
        pass
    assert process.steps_after(GAP_S)
    with process.foreground:
        assert not process.steps_after(0)


def test_requests_that_never_pause_starve_no_job(process):
    process.start("other")
    with process.foreground:
        for _ in range(3):
            assert not process.steps_after(TURN_S)
            assert process.steps_after(MAX_WAIT_S) == {"job", "other"}


def test_a_request_that_fails_is_over(process):
    with pytest.raises(KeyError), process.foreground:
        raise KeyError
    assert process.steps_after(GAP_S)


def test_a_thread_waits_for_a_new_request_but_not_for_one_that_lasts(monkeypatch):
    pauses = []
    monkeypatch.setattr(priority, "sleep", pauses.append)
    foreground = Foreground(lambda: sum(pauses))
    foreground.give_way_in_thread()
    assert not pauses
    with foreground:
        foreground.give_way_in_thread()
        so_far = len(pauses)
        foreground.give_way_in_thread()
    assert len(pauses) == so_far > 0


@pytest.mark.parametrize(("cores", "idle", "busy"), [(1, 1, 1), (2, 2, 1), (16, 4, 3)])
def test_requests_keep_a_core(process, monkeypatch, cores, idle, busy):
    monkeypatch.setattr(os, "cpu_count", lambda: cores)
    assert process.foreground.spare_cores(4) == idle
    with process.foreground:
        assert process.foreground.spare_cores(4) == busy


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the policy")
def test_a_background_thread_preempts_nobody_and_keeps_its_share():
    def scheduling():
        return os.sched_getscheduler(0), os.nice(0)

    async def in_thread():
        return await in_background_thread(scheduling)

    policy, niceness = scheduling()
    assert asyncio.run(in_thread()) == (os.SCHED_BATCH, niceness)
    assert os.sched_getscheduler(0) == policy


def test_a_cancelled_job_keeps_its_lock_until_its_thread_is_done():
    may_finish = threading.Event()
    lock = asyncio.Lock()

    async def job():
        async with lock:
            await finish_in_background_thread(may_finish.wait)

    async def cancel_it():
        task = asyncio.create_task(job())
        await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task], timeout=0.01)
        was_kept = lock.locked()
        may_finish.set()
        await asyncio.wait([task])
        return was_kept, lock.locked(), task.cancelled()

    assert asyncio.run(cancel_it()) == (True, False, True)
