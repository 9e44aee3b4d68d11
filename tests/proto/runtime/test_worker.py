"""The process that reads text: its priority, its limit and its end."""

import asyncio
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial

import psutil
import pytest

from loredb.model.errors import Code, LoreError
from loredb.runtime.scheduling import NICENESS
from loredb.runtime.worker import Worker
from loredb_query.curation.batches import BATCH, read_each

backtrack = partial(re.findall, "^(a+)+$")
ENDLESS = "a" * 64 + "!"  # for `backtrack`

PARENT = f"""
import asyncio, os, re, sys
from loredb.runtime.worker import Worker

async def main():
    worker = Worker(max_cpu_s=1)
    print(await worker.run(os.getpid), flush=True)
    if sys.argv[1] == "busy":
        await worker.run(re.findall, "^(a+)+$", {ENDLESS!r})
    await asyncio.sleep(60)

asyncio.run(main())
"""


@pytest.fixture
def run():
    with asyncio.Runner() as runner:
        yield runner.run


@pytest.fixture
def worker(run):
    worker = Worker(max_cpu_s=0.2)
    yield worker
    worker.stop()


def wait_until(condition):
    give_up = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.01)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_call_that_overruns_is_ended_and_the_next_one_works(run, worker):
    with pytest.raises(LoreError, match="a text took too long to read") as raised:
        run(worker.run(backtrack, ENDLESS))
    assert raised.value.code is Code.PAYLOAD_TOO_LARGE
    assert run(worker.run(backtrack, "aa")) == ["aa"]


def test_an_error_reaches_the_caller_and_the_process_goes_on(run, worker):
    pid = run(worker.run(os.getpid))
    with pytest.raises(ValueError, match="invalid literal"):
        run(worker.run(int, "x"))
    assert run(worker.run(os.getpid)) == pid


def test_a_caller_who_gives_up_does_not_leave_its_answer_to_the_next(run, worker):
    with pytest.raises(TimeoutError):
        run(asyncio.wait_for(worker.run(time.sleep, 0.3), 0.05))
    assert run(worker.run(len, "abc")) == 3


def test_it_has_a_lower_priority_than_its_parent(run, worker):
    assert run(worker.run(os.nice, 0)) == min(os.nice(0) + NICENESS, 19)


@pytest.mark.parametrize("state", ["idle", "busy"])
def test_it_ends_when_its_parent_is_killed(state):
    with subprocess.Popen([sys.executable, "-c", PARENT, state], stdout=subprocess.PIPE) as parent:
        try:
            child = psutil.Process(int(parent.stdout.readline()))
            if state == "busy":
                wait_until(lambda: child.status() == psutil.STATUS_RUNNING)
        finally:
            parent.kill()
    try:
        wait_until(lambda: has_ended(child))
    finally:
        with suppress(psutil.NoSuchProcess):
            child.kill()


def test_of_many_texts_only_the_one_that_overruns_is_skipped(run, worker):
    texts = ["a", ENDLESS, *["aa"] * BATCH]
    assert run(read_each(worker, backtrack, texts)) == [["a"], None, *[["aa"]] * BATCH]
