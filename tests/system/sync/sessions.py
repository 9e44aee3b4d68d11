"""Holding a session at a place, and finding what is left of it there."""

from tests.query.notes.people import CORRECTION, Person

REPLY = ("assistant", "I will see to that.")


def person_at(place):
    return Person(place.server.port, token=place.token, agent_id=place.namespace)


def texts_ever(place):
    return {version["data"] for version in place.versions()}


def turn_id(place):
    (turn,) = (each for each in place.records(type="episodic") if CORRECTION in each["data"])
    return turn["id"]
