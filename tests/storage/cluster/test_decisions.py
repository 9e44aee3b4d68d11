from loredb.cluster.topology import Node, Shard
from loredb_storage.cluster.decisions import better_leader, next_in_sync, should_promote


def shard(in_sync, leader=None, successor="", **spans):
    nodes = {name: Node(name, name, "", *span) for name, span in spans.items()}
    return Shard(0, 1, frozenset(in_sync), successor, leader=nodes.get(leader), nodes=nodes)


def chosen(state, waited_s=0):
    return [name for name in state.nodes if should_promote(name, state, waited_s)]


def test_only_an_in_sync_node_is_promoted_and_only_in_no_leader_s_presence():
    assert chosen(shard("ab", b=(0, 5), c=(0, 9)), waited_s=99) == ["b"]
    assert chosen(shard("a", b=(0, 9), c=(0, 9)), waited_s=99) == []
    assert chosen(shard("ab", leader="a", a=(0, 1), b=(0, 9)), waited_s=99) == []


def test_the_one_that_others_can_follow_goes_first_but_not_for_ever():
    assert chosen(shard("abc", a=(9, 9), b=(0, 8), c=(0, 7))) == ["b"]
    assert chosen(shard("abc", successor="c", b=(0, 8), c=(0, 7))) == ["c"]
    assert chosen(shard("abc", b=(0, 8), c=(0, 7)), waited_s=99) == ["b", "c"]


def test_a_laggard_is_unlisted_unless_it_is_the_last():
    state = shard("abc", a=(), b=(), c=())
    assert next_in_sync("a", state, {"b"}, 1, has_served=True) == set("ab")
    assert next_in_sync("a", state, set(), 1, has_served=True) == set("abc")
    assert next_in_sync("a", state, set(), 0, has_served=True) == {"a"}
    assert next_in_sync("a", state, set(), 1, has_served=False) == set("abc")
    assert next_in_sync("a", shard("abc", a=()), set(), 1, has_served=False) == {"a"}


def test_a_cut_off_leader_gives_way_only_to_nodes_that_could_take_writes():
    assert better_leader("a", shard("ac", a=(), b=(), c=()), 1) == "c"
    assert better_leader("a", shard("ac", a=(), c=()), 1) is None
