"""Which calls go first, within a role and between roles."""

import asyncio
from dataclasses import replace
from types import SimpleNamespace

import pytest

from loredb.model.access import SYSTEM
from loredb.rpc.methods import MEMORY, STORAGE
from loredb.rpc.priority import giving_way, prioritised
from loredb.runtime import priority
from loredb.runtime.priority import Foreground


@pytest.fixture(autouse=True)
def no_turns(monkeypatch):
    """Stop the clock, so that background work moves only while no request is under way."""
    monkeypatch.setattr("loredb.rpc.priority.foreground", Foreground(lambda: 0))
    monkeypatch.setattr(priority, "IDLE_S", 0)
    monkeypatch.setattr(priority, "POLL_S", 0)


def order_of(name, start_background):
    """Start background work, and then a slow call. List them as they end."""
    ended = []

    async def slow(request, caller):
        for _ in range(50):
            await asyncio.sleep(0)
        ended.append(name)

    async def quick(request, caller):
        assert caller == replace(SYSTEM, background=True)
        ended.append("background")

    async def both():
        await asyncio.gather(start_background(quick), prioritised(MEMORY[name], slow)(None, SYSTEM))

    asyncio.run(both())
    return ended


def from_this_process(handler):
    return giving_way(SimpleNamespace(read=handler)).read(None, SYSTEM)


def from_another_role(handler):
    return prioritised(STORAGE["read"], handler)(None, replace(SYSTEM, background=True))


@pytest.mark.parametrize("background", [from_this_process, from_another_role])
@pytest.mark.parametrize("name", ["recall", "search", "insert"])
def test_a_request_goes_first_though_it_came_just_after(name, background):
    assert order_of(name, background) == [name, "background"]


@pytest.mark.parametrize("name", ["changes", "curate", "distil_next", "distil_submit", "stats"])
def test_background_work_waits_for_no_long_poll_and_not_for_itself(name):
    assert order_of(name, from_this_process) == ["background", name]
