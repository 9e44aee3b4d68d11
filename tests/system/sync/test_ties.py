"""Of two changes with the same time, the server that has the winning one passes it on."""

from tests.system.sync.places import Place
from tests.system.sync.test_merging import later
from tests.system.sync.test_rights import send, states_of


def test_a_text_that_two_servers_keep_apart_ends_up_with_the_same_parts(
    laptop, ann, desktop, link, sync
):
    from_desktop = link(desktop, ann).sync
    laptop.put("plain")
    sync()
    from_desktop()
    laptop.edit("plain", data="first", importance=0.25)
    sync()
    laptop.edit("first", tags=["late"], importance=0.75)
    later()
    desktop.edit("plain", data="second")
    third = Place(desktop.server, f"{desktop.namespace}-other")
    link(desktop, third).sync()
    link(laptop, third).sync()
    from_desktop()
    sync()
    from_desktop()
    for place in (laptop, ann, desktop):
        assert place["first"]["tags"] == ["late"]
        assert place["first"]["importance"] == 0.75


def test_a_server_says_that_its_part_has_won_a_tie(laptop):
    laptop.put("one", importance=0.75)
    uid, state = states_of(laptop)["one"]
    assert not send(laptop, (uid, state))[0]["is_ahead"]
    state.memory.importance = 0.25
    assert send(laptop, (uid, state))[0]["is_ahead"]
    assert laptop["one"]["importance"] == 0.75


def test_a_server_says_that_its_edge_has_won_a_tie(laptop):
    laptop.put("one")
    laptop.put("two")
    laptop.relate("one", "two", "cites")
    laptop.relate("one", "two", "cites", remove=True)
    uid, state = states_of(laptop)["one"]
    assert not send(laptop, (uid, state))[0]["is_ahead"]
    state.links[0].edge.removed = False
    assert send(laptop, (uid, state))[0]["is_ahead"]
    assert laptop.edges() == set()
