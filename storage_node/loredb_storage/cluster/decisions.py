"""Who may lead, and who counts as in sync. Pure: etcd's view in, a decision out.

The invariant: every node in `in_sync` has every acknowledged write on its disk. A leader keeps it
by waiting for a replica before listing it, and unlisting it before it ceases to wait. So a leader
that has been replaced can acknowledge nothing: its successor is listed and no longer follows it,
and only a compare-and-swap, which it would lose, could unlist that one.
"""

from collections.abc import Set

from loredb.cluster.topology import Node, Shard

DEFERENCE_S = 2.0  # how long a better candidate is waited for


def may_promote(node_id: str, shard: Shard) -> bool:
    """Say whether a node may lead: nobody does, and it is alive and has every write."""
    return shard.leader is None and node_id in shard.in_sync and node_id in shard.nodes


def should_promote(node_id: str, shard: Shard, leaderless_s: float) -> bool:
    """Say whether a node is the best of those that may lead, or has waited long enough for that.

    Any that may is safe. The best is the one that most others can follow without a snapshot.
    """

    def merit(node: Node) -> tuple[bool, int, int, str]:
        others = shard.nodes.values()
        served = sum(node.first_write <= other.last_write <= node.last_write for other in others)
        return node.id == shard.successor, served, node.last_write, node.id

    if not may_promote(node_id, shard):
        return False
    best = max((node for node in shard.nodes.values() if node.id in shard.in_sync), key=merit)
    return best.id == node_id or leaderless_s > DEFERENCE_S


def next_in_sync(
    leader_id: str, shard: Shard, level: Set[str], min_replicas: int, has_served: bool
) -> frozenset[str]:
    """Choose the nodes that a leader lists as in sync.

    `level` are the replicas that it waits for, that have kept up and that lack nothing.

    The last replicas stay listed though they lag: writes have stopped, so they still have them
    all, and one of them can lead if this disk dies. But a new leader that finds no listed node
    alive unlists them, so that it can at least serve reads.
    """
    wanted = frozenset({leader_id, *level})
    is_alone = not has_served and (shard.in_sync - wanted).isdisjoint(shard.nodes)
    return wanted if len(level) >= min_replicas or is_alone else shard.in_sync | wanted


def better_leader(leader_id: str, shard: Shard, min_replicas: int) -> str | None:
    """Name a replica that could do without this leader, for when no replica reaches it."""
    others = shard.nodes.keys() - {leader_id}
    return min(others & shard.in_sync, default=None) if len(others) > min_replicas else None
