from contextlib import ExitStack
from uuid import uuid4

import psycopg
import pytest

from bench.harness.postgres import temporary_postgres
from tests.system.sql.mirroring import Mirror
from tests.team import TOKENS, team_server


@pytest.fixture(scope="package")
def postgres():
    with temporary_postgres(fsync="off") as running:
        yield running


@pytest.fixture
def database(postgres):
    """The URL of an empty database."""
    name = f"test_{uuid4().hex}"
    with psycopg.connect(postgres.url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{postgres.url}/{name}"


@pytest.fixture
def new_team(tmp_path):
    """Starts a server of this test's own with the team's tokens, and by default no model."""
    with ExitStack() as servers:

        def start(wiring="serve", **settings):
            settings = {"embedder": "none", "embedding_dim": 4, "curate_sec": 0} | settings
            return servers.enter_context(team_server(tmp_path, TOKENS, wiring, **settings))

        yield start


@pytest.fixture
def new_mirror(database, tmp_path):
    """Describes a mirror into this test's database, and kills it at the end if it runs."""
    mirrors = []

    def describe(server, *flags, token="reader", url=database):
        log = tmp_path / f"mirror{len(mirrors)}.log"
        mirrors.append(Mirror(server, url, log, flags, token))
        return mirrors[-1]

    yield describe
    for mirror in mirrors:
        mirror.kill()
