"""A laptop syncs with a namespace on a cluster's second shard, as it would with one server."""

import pytest

from bench.cluster.lab import Lab
from loredb.model.ids import shard_of
from tests.query.notes.people import CORRECTION, add
from tests.system.sync.places import Link, Place, running
from tests.system.sync.sessions import REPLY, person_at, texts_ever, turn_id


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Two shards, of which the first is so full that new namespaces go to the second."""
    with Lab(tmp_path_factory.mktemp("cluster")).running() as lab:
        lab.add_shard(2)
        lab.settle()
        for namespace in ("personal", "spare", "another"):
            lab.client.remember("On the first shard", namespace=namespace, collection="c")
        lab.add_shard(2)
        lab.settle()
        yield lab


@pytest.fixture
def laptop(tmp_path, namespace):
    with running(tmp_path / "laptop") as server:
        yield Place(server, namespace)


@pytest.fixture
def team(lab, namespace):
    return Place(lab, namespace)


@pytest.fixture
def sync(laptop, team, tmp_path):
    return Link(laptop, team, tmp_path).sync


def test_sync_goes_on_after_the_shard_changes_its_leader(lab, laptop, team, sync):
    for text in ("edited", "deleted", "erased"):
        laptop.put(text)
    laptop.relate("edited", "deleted", "cites")
    sync()
    assert shard_of(team.id("edited")) == 1
    assert team.edges() == laptop.edges()

    team.edit("edited", data="the team's edit")
    laptop.edit("edited", data="the laptop's edit")
    team.call("erase", id=team.id("erased"))
    laptop.call("delete", id=laptop.id("deleted"))
    (replica,) = set(lab.shards[1]) - {lab.leader(1)}
    lab.client.call("switchover", shard=1, to=replica)
    lab.settle()
    assert lab.leader(1) == replica

    sync()
    assert laptop.texts() == team.texts() == ["the laptop's edit", "the team's edit"]
    assert len(laptop.conflicts()) == len(team.conflicts()) == 1
    assert "erased" not in texts_ever(laptop)
    again = sync()
    assert not again.sent.counts
    assert not again.received.counts


def test_an_erased_turn_takes_its_personal_note_from_another_shard(lab, laptop, team, sync):
    personal = Place(lab, "personal")
    person = person_at(team)
    turn = f"I prefer short commit messages, always. And {CORRECTION}"
    person.say(turn, REPLY, personal_namespace=personal.namespace)
    person.distil(add())
    (preference,) = personal.records()
    assert (shard_of(preference["id"]), shard_of(turn_id(team))) == (0, 1)
    sync()
    laptop.call("erase", id=turn_id(laptop))
    sync()
    assert texts_ever(team) == texts_ever(personal) == set()
