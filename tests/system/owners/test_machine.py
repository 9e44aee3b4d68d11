"""Whatever they send, nobody learns, changes or destroys what is not theirs."""

import sys
from contextlib import contextmanager
from pathlib import Path
from random import Random

import pytest

from bench.harness.deployment import Deployment
from loredb.rpc.methods import PUBLIC
from loredb.v1.record_pb2 import SCOPE_RO
from tests.support import Wire
from tests.system.owners.machine import TOKENS, USERS, Changed, Destroyed, Learned, Machine
from tests.system.owners.requests import REQUESTS

WRITERS = ("ann", "bob")
# These make the state that the others act on, so each round has more of them.
FREQUENT = (
    "insert",
    "insert",
    "update",
    "update",
    "update",
    "ingest",
    "curate",
    "export",
    "export",
)
# Each of these needs what the one before it gave.
CHAINS = (
    ("distil_next", "distil_submit"),
    ("sync_read", "sync_write", "sync_erase"),
    ("backup_start", "backup_read", "backup_end"),
    ("token_add", "token_revoke"),
    ("token_add", "own_token_revoke"),
)
NEED_A_CLUSTER = {"cluster_status", "switchover"}
MORE_CHANCES = 60


@contextmanager
def serving(folder, wiring, fault=None):
    (folder / "tokens").write_text(TOKENS)
    (folder / "secret").write_text("5a" * 32)
    files = {"auth_token_file": folder / "tokens", "cluster_secret_file": folder / "secret"}
    settings = {"embedder": "none", "embedding_dim": 4, "curate_sec": 0, "durability": "interval"}
    server = Deployment(folder, wiring, **files, **settings)
    if fault:
        server.program = [sys.executable, str(Path(__file__).with_name("faulty.py"))]
        server.environment["FAULT"] = fault.__name__
    with server.running():
        yield server


def play(server, seed, rounds):
    """Have every user call every RPC, in a random order, and give the outcomes."""
    machine = Machine(server, Random(seed))
    Wire(server.port, token="root").put("to be renamed", agent_id="spare")
    chained = {operation for chain in CHAINS for operation in chain}
    chains = [*CHAINS, *((operation,) for operation in PUBLIC if operation not in chained)]
    for _ in range(rounds):
        moves = [(user, chain) for user in USERS for chain in chains]
        moves += [(user, (operation,)) for user in WRITERS for operation in FREQUENT * 3]
        machine.random.shuffle(moves)
        for user, chain in moves:
            move(machine, user, chain)

    # What a request meets depends on the clock too, so some need more chances to do something.
    for _ in range(MORE_CHANCES):
        for chain in chains:
            if any(not machine.outcomes[each, "OK"] for each in set(chain) - NEED_A_CLUSTER):
                for more in (("insert",), ("capture",), chain):
                    move(machine, machine.random.choice(("root", *WRITERS)), more)
    return machine.outcomes


def move(machine, user, chain):
    for operation in chain:
        fields = REQUESTS[operation](machine, user)
        writes = PUBLIC[operation].scope != SCOPE_RO or operation == "own_token_revoke"
        machine.step(user, operation, fields, writes=writes)
    if chain[0] in ("update", "ingest", "erase"):  # the server's copies must follow at once
        fields = {"history": True, "collection": "_entities"}
        machine.step("reader", "export", fields, writes=False)


@pytest.mark.parametrize(("wiring", "seed", "rounds"), [("serve", 1, 2), ("apart", 2, 1)])
def test_nobody_learns_changes_or_destroys_what_is_not_theirs(tmp_path, wiring, seed, rounds):
    assert REQUESTS.keys() == PUBLIC.keys()
    with serving(tmp_path, wiring) as server:
        outcomes = play(server, seed, rounds)
    assert {operation for operation, _ in outcomes} == PUBLIC.keys()
    succeeded = {operation for operation, code in outcomes if code == "OK"}
    assert succeeded == PUBLIC.keys() - NEED_A_CLUSTER


@pytest.mark.parametrize("fault", [Learned, Changed, Destroyed])
def test_a_planted_fault_is_caught(tmp_path, fault):
    with serving(tmp_path, "serve", fault) as server, pytest.raises(fault):
        play(server, seed=1, rounds=8)
