"""Whatever is written and whatever fails, the servers end up the same and lose nothing."""

import os
import time
from contextlib import ExitStack, closing, contextmanager
from random import Random
from uuid import uuid4

import pytest

from tests.system.sync.history import CameBack, Diverged, History, Lost, try_to_sync
from tests.system.sync.places import Link, Place, running
from tests.system.sync.relay import Relay

SEEDS = range(int(os.environ.get("SYNC_SEEDS", "3")))
STEPS = 150


@contextmanager
def three_servers(folder, fault=""):
    with (
        running(folder / "laptop", fault=fault) as laptop,
        running(folder / "team", tokens=True, fault=fault) as team,
        running(folder / "desktop", fault=fault) as desktop,
    ):
        yield laptop, team, desktop


@pytest.fixture(scope="module")
def trio(tmp_path_factory):
    with three_servers(tmp_path_factory.mktemp("trio")) as servers:
        yield servers


def play(servers, shape, seed, folder, kills):
    """Run one history: in a ring of one person's servers, or a team's star. Give what was done."""
    random = Random(f"{shape} {seed}")
    namespace = uuid4().hex
    second = "ann" if shape == "ring" else "bob"
    laptop, team, desktop = servers
    places = [(laptop, None), (team, "ann"), (team, second), (desktop, None)]
    names = ["ann", "ann", second, second]
    users = {
        Place(server, namespace, token): name
        for (server, token), name in zip(places, names, strict=True)
    }
    pairs = [(0, 1), (3, 2), *([(0, 3)] if shape == "ring" else [])]
    with ExitStack() as stack:
        relays = {}
        for near, far in pairs:
            server, token = places[far]
            relay = stack.enter_context(closing(Relay(server.port)))
            there = Place(server, namespace, token, relay.port)
            relays[Link(list(users)[near], there, folder / f"{namespace}-{near}-{far}")] = relay
        history = History(random, users, list(relays))
        kill_at = random.sample(range(STEPS // 4, STEPS), kills)
        for step in range(STEPS):
            link, relay = random.choice(list(relays.items()))
            if step in kill_at:
                _kill_while_syncing(link, relay, history, kills_a_server=step == kill_at[0])
            elif random.random() < 0.7:
                history.write()
            else:
                # The line may go dead anywhere, also between a write and its answer.
                relay.bytes_left = random.choice([None, None, 0, random.randrange(6000)])
                history.done["synced" if try_to_sync(link) else "cut"] += 1
                if random.random() < 0.05:
                    link.lose_progress()
        for relay in relays.values():
            relay.bytes_left = None
        history.settle()
        history.check()
        return history.done


def _kill_while_syncing(link, relay, history, kills_a_server):
    """Run the command, and once it is under way kill it, and perhaps one of its servers first."""
    random = history.random
    budget = 1 << 40
    relay.bytes_left = budget
    wanted = random.randrange(200, 1500)
    server = random.choice([link.here, link.there]).server
    with link.start("--follow") as process:
        while budget - relay.bytes_left < wanted and process.poll() is None:
            time.sleep(0.001)
        if kills_a_server:
            server.kill()
        assert process.poll() is None, process.stderr.read()
        process.kill()
    if kills_a_server:
        server.start()
    history.done["killed"] += 1


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("shape", ["ring", "team"])
def test_they_converge_and_lose_nothing(trio, shape, seed, tmp_path):
    done = play(trio, shape, seed, tmp_path, kills=2)
    assert all(done[each] for each in ("synced", "cut", "killed", "_edit", "_insert")), done


@pytest.mark.parametrize("fault", [Lost, CameBack, Diverged])
def test_a_planted_fault_is_caught(fault, tmp_path):
    with three_servers(tmp_path, fault.__name__) as servers, pytest.raises(fault):
        for seed in SEEDS:
            play(servers, "ring", seed, tmp_path, kills=0)
