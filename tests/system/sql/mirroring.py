"""Running a mirror, and comparing its tables with what the API gives."""

import subprocess
from datetime import UTC, datetime, timedelta

import psycopg
from psycopg.rows import dict_row

from bench.harness.deployment import LOREDB, clean_environment
from loredb_client import Client
from loredb_transfer.exports.histories import as_set, histories
from tests.support import eventually, loredb

EPOCH = datetime.fromtimestamp(0, UTC)
COMPARED = (
    *("id", "version", "key", "type", "data", "indexed_text", "tags", "metadata", "importance"),
    *("confidence", "visibility", "author", "editor", "rewritten_by", "derived_by", "source"),
    *("session_id", "created", "updated", "occurred_at", "ended_at", "expires_at", "valid_from"),
    "deleted",
)


class Mirror:
    def __init__(self, server, url, log, flags, token):
        self.url = url
        self.log = log
        self.flags = flags
        self.environment = {"LOREDB_PORT": str(server.port), "LOREDB_TOKEN": token}
        self.process = None

    def once(self):
        return loredb("mirror", self.url, "--once", *self.flags, **self.environment)

    def catch_up(self):
        done = self.once()
        assert done.returncode == 0, done.stderr
        return done.stderr

    def start(self):
        environment = clean_environment(self.environment | {"LOREDB_MIRROR_URL": self.url})
        with self.log.open("w") as log:
            command = [*LOREDB, "mirror", *self.flags]
            self.process = subprocess.Popen(command, stderr=log, env=environment)
        return self

    def says(self, text):
        return eventually(lambda: text in self.log.read_text())

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def query(self, statement, *parameters):
        return query(self.url, statement, *parameters)

    def texts(self):
        return [row["data"] for row in self.query("SELECT data FROM memories ORDER BY id")]

    def everything(self):
        """Gives every row of every table and view as one text."""
        names = self.query("SELECT * FROM information_schema.tables WHERE table_schema = 'loredb'")
        return str([self.query(f"TABLE {each['table_name']}") for each in names])


def query(url, statement, *parameters):
    options = "-c search_path=loredb,public -c timezone=UTC"
    with psycopg.connect(url, autocommit=True, options=options, row_factory=dict_row) as connection:
        cursor = connection.execute(statement, parameters or None)
        return [in_milliseconds(row) for row in cursor] if cursor.description else []


def in_milliseconds(row):
    return {
        name: (value - EPOCH) // timedelta(milliseconds=1) if isinstance(value, datetime) else value
        for name, value in row.items()
    }


def versions_in(client, namespace):
    for history in histories(client, namespace, with_vectors=False):
        yield from history
    for collection in ("_entities", "_archive"):  # which are exported only if they are named
        where = {"namespace": namespace, "collection": collection}
        page = client.call("export", history=True, limit=1000, **where)
        assert not page["has_more"]
        yield from page["records"]


def exported(server, token):
    """Gives the versions that an export has, by id and version, with their standing edges."""
    with Client(port=server.port, token=token) as client:
        versions = {
            (version["id"], version["version"]): as_set(version)
            for usage in client.call("namespace_list")["namespaces"]
            for version in versions_in(client, usage["namespace"])
        }
    ids = {memory_id for memory_id, _ in versions}
    return {
        place: {name: version.get(name) for name in COMPARED}
        | {
            "namespace": version.get("agent_id", ""),
            "collection": version.get("collection", ""),
            "valid_to": version["valid_to"] or None,
            "pinned": version.get("pinned", False),
            "edges": {
                (edge["to_id"], edge.get("kind", ""), edge.get("ended_at"))
                for edge in version.get("relationships", ())
                if edge["to_id"] in ids  # an admin's export also has edges to what was erased
            },
        }
        for place, version in versions.items()
    }


def mirrored(mirror):
    """Gives the same from a mirror's tables."""
    names = ", ".join((*COMPARED, "namespace", "collection", "valid_to", "pinned"))
    rows = mirror.query(f"SELECT {names} FROM versions")
    versions = {(row["id"], row["version"]): row | {"edges": set()} for row in rows}
    for edge in mirror.query(
        """SELECT id, version, to_id, kind, edge.ended_at FROM versions
        JOIN edge_versions AS edge ON from_id = id AND edge.valid_from <= versions.valid_from
        AND (edge.valid_to IS NULL OR edge.valid_to > versions.valid_from)"""
    ):
        standing = versions[edge["id"], edge["version"]]["edges"]
        standing.add((edge["to_id"], edge["kind"], edge["ended_at"]))
    return versions
