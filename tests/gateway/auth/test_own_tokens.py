"""Users see and revoke their own tokens, and nobody else's."""

import pytest

from bench.harness.deployment import free_port
from loredb_gateway.auth.tokens import ID_DIGITS, digest_of
from tests.support import Wire, eventually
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


def test_a_read_only_server_still_ends_a_token_for_its_user_as_for_an_admin(tmp_path):
    with team_server(tmp_path, TOKENS, embedder="none", read_only=True) as server:
        wire = Wire(server.port)
        wire.ok("token_revoke", id=ids("bob")[0], token="root")
        wire.ok("own_token_revoke", id=ids("narrow")[0], token="wide")
        for secret in ("bob", "narrow"):
            assert wire.code("whoami", token=secret) == "UNAUTHORIZED"
            assert digest_of(secret) not in (tmp_path / "tokens").read_text()


def test_a_replica_refuses_every_change_and_leaves_its_token_file_alone(launch, tmp_path):
    (file := tmp_path / "replica-tokens").write_text(TOKENS)
    launch(replication_port=(port := free_port()), replication_token="t")
    replica = launch(
        replicate_from=f"localhost:{port}", replication_token="t", auth_token_file=file
    )
    wire = Wire(replica.port, token="root")
    eventually(lambda: wire.code("count") == "OK")
    assert wire.code("own_token_revoke", id=ids("narrow")[0], token="wide") == "READ_ONLY"
    assert wire.code("token_revoke", id=ids("bob")[0]) == "READ_ONLY"
    assert wire.code("token_add", new_token="new") == "READ_ONLY"
    assert file.read_text() == TOKENS
    codes = [wire.code("whoami", token=secret) for secret in ("narrow", "bob", "new")]
    assert codes == ["OK", "OK", "UNAUTHORIZED"]


def test_tokens_change_even_if_their_file_cannot(wire, tmp_path):
    (tmp_path / "tokens").unlink()
    (tmp_path / "tokens").mkdir()
    assert not wire.ok("token_add", new_token="new", token="root")["persisted"]
    wire.ok("own_token_revoke", id=ids("narrow")[0], token="wide")
    codes = [wire.code("whoami", token=secret) for secret in ("new", "narrow")]
    assert codes == ["OK", "UNAUTHORIZED"]
