"""Users see and revoke their own tokens, and nobody else's."""

import pytest

from loredb_gateway.auth.tokens import ID_DIGITS, digest_of
from tests.support import Wire
from tests.team import team_server

TOKENS = """
root admin name=ann
wide acme/* rw name=ann
narrow acme/api rw name=ann
reading acme/* ro name=ann
bob acme/* rw name=bob
"""


def ids(*secrets):
    return [digest_of(secret)[:ID_DIGITS] for secret in secrets]


@pytest.fixture
def wire(tmp_path):
    with team_server(tmp_path, TOKENS, embedder="none") as server:
        yield Wire(server.port)


def test_a_token_revokes_only_its_own_users_that_allow_no_more(wire):
    for secret, weaker in (
        ("wide", ["wide", "narrow", "reading"]),
        ("narrow", ["narrow"]),
        ("reading", ["reading"]),
    ):
        own = wire.ok("own_token_list", token=secret)
        assert [each["id"] for each in own["tokens"]] == ids("root", "wide", "narrow", "reading")
        assert [own["current"]] == ids(secret)
        assert own["revocable"] == ids(*weaker)

    def revoke(secret, by):
        return wire.code("own_token_revoke", id=ids(secret)[0], token=by)

    assert revoke("bob", by="wide") == "NOT_FOUND"
    assert revoke("root", by="wide") == "FORBIDDEN"
    assert revoke("narrow", by="reading") == "FORBIDDEN"
    assert revoke("root", by="root") == "CONFLICT"  # the last admin's
    assert revoke("narrow", by="wide") == "OK"
    assert revoke("reading", by="reading") == "OK"
    codes = [wire.code("whoami", token=secret) for secret in ("narrow", "reading", "wide", "bob")]
    assert codes == ["UNAUTHORIZED", "UNAUTHORIZED", "OK", "OK"]
