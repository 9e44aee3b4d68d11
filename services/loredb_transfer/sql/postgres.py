"""A mirror's connection to PostgreSQL: its lock, its schema and its saved place."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any, NamedTuple, Self

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.sql import Identifier

from loredb.model.errors import StartupError, invalid
from loredb_transfer.sql import schema
from loredb_transfer.sql.schema import AWAITING_VECTORS, SCHEMA_VERSION, VECTORS, VERSIONS, Table

OLDEST_POSTGRESQL = 14
MAX_SCHEMA_BYTES = 63  # PostgreSQL would cut a longer name short
# Unless the URL sets them. With these, a peer that has vanished is noticed within a minute.
_CONNECTION_DEFAULTS = {
    "application_name": "loredb mirror",
    "connect_timeout": 10,
    "keepalives_idle": 20,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "tcp_user_timeout": 60_000,
}
_SESSION_SETTINGS = {
    # The same from PostgreSQL's side, so that a mirror that has vanished loses its lock.
    "tcp_keepalives_idle": 20,
    "tcp_keepalives_interval": 10,
    "tcp_keepalives_count": 3,
    # A snapshot is one long transaction, whatever limits the database sets for its readers.
    "statement_timeout": 0,
    "idle_in_transaction_session_timeout": 0,
    "transaction_timeout": 0,
    # The statements are small, and compiling one takes longer than running it.
    "jit": "off",
}
_INDEXES = (
    "versions (namespace, collection) WHERE valid_to IS NULL",
    "versions (namespace_id)",
    "versions (valid_from)",
    "edge_changes (to_id, from_id)",
    "edge_changes (namespace_id)",
)
# ANALYZE copies sample values into pg_statistic, where they would outlive an erasure.
_UNSAMPLED_COLUMNS = (
    "data",
    "indexed_text",
    "key",
    "tags",
    "metadata",
    "source",
    "value",
    "support",
)


class PostgresError(StartupError):
    """PostgreSQL cannot be reached, or refuses something. The message holds no password."""


@dataclass(frozen=True)
class Target:
    """A schema of a PostgreSQL database. Its `str` is safe to print."""

    options: dict[str, Any] = field(repr=False)
    schema: str

    @classmethod
    def parse(cls, url: str, schema: str) -> Self:
        """Read a URL. An error never quotes it, as a mistake may put its password anywhere."""
        rule = (
            "must be like postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with a password's @ / ? %"
        )
        refusal = invalid("URL", f"{rule} written as %40 %2F %3F %25")
        try:
            options = conninfo_to_dict(url)
        except (psycopg.Error, UnicodeError):
            raise refusal from None
        place = "".join(str(options.get(name, "")) for name in ("host", "port", "dbname"))
        if "@" in place or not url.startswith(("postgresql://", "postgres://")):
            raise refusal
        if not (schema.isprintable() and 0 < len(schema.encode()) <= MAX_SCHEMA_BYTES):
            raise invalid("--schema", f"must be 1 to {MAX_SCHEMA_BYTES} bytes of printable text")
        return cls(options, schema)

    def __str__(self) -> str:
        address = str(self.options.get("host", "its default host"))
        for separator, name in ((":", "port"), ("/", "dbname")):
            if name in self.options:
                address += f"{separator}{self.options[name]}"
        return f"PostgreSQL at {address}"


class Place(NamedTuple):
    """How far a mirror has got. It is saved in the same transaction as the rows."""

    position: str  # empty before the first snapshot
    model: str | None  # whose vectors are copied; None until any are


class Postgres:
    """One connection, as the engine of a mirror's tables."""

    def __init__(self, connection: psycopg.Connection[Any], target: Target) -> None:
        self._connection = connection
        self._target = target
        self._schema = Identifier(target.schema).as_string(connection)
        self.has_vectors = False

    def run(self, statement: str, *parameters: object) -> list[tuple[Any, ...]]:
        cursor = self._connection.execute(statement, parameters or None)
        return cursor.fetchall() if cursor.description else []

    def rows_from_json(self, table: Table) -> str:
        columns = ", ".join(f'"{name}" {kind}' for name, kind in table.columns.items())
        return f"SELECT * FROM json_to_recordset(CAST($1 AS json)) AS given ({columns})"

    def transaction(self) -> AbstractContextManager[object]:
        """Make all that a block writes visible at once, or none of it."""
        return self._connection.transaction()

    def try_lock(self) -> bool:
        """Become the schema's only mirror for as long as this connection lasts, if it has none."""
        digest = blake2b(f"loredb mirror {self._target.schema}".encode(), digest_size=8).digest()
        key = int.from_bytes(digest, signed=True)
        return bool(self.run("SELECT pg_try_advisory_lock($1)", key)[0][0])

    def check(self) -> None:
        """Refuse a database that cannot hold a mirror, and set the session up."""
        major = self._connection.info.server_version // 10_000
        if major < OLDEST_POSTGRESQL:
            raise self._unfit(
                f"is version {major}, and a mirror needs {OLDEST_POSTGRESQL} or later"
            )
        if self.run("SHOW transaction_read_only") == [("on",)]:
            raise self._unfit("is read-only: name the primary, and a role that may write")
        if self.run("SHOW server_encoding") != [("UTF8",)]:
            raise self._unfit("cannot hold every text: create the database with ENCODING 'UTF8'")
        for name, value in _SESSION_SETTINGS.items():
            known = "FROM pg_settings WHERE name = $1"
            self.run(f"SELECT set_config(name, $2, false) {known}", name, str(value))

    def prepare(self) -> Place:
        """Make whatever is missing of the schema, and give the saved place. It needs the lock."""
        with self.transaction():
            vector_schema = self._vector_schema()
            self.has_vectors = vector_schema is not None
            if not self.run("SELECT 1 FROM pg_namespace WHERE nspname = $1", self._target.schema):
                self.run(f"CREATE SCHEMA {self._schema}")
            self.run(f"SET search_path = {self._schema}, {vector_schema or 'pg_catalog'}")
            if not self._has_table("mirror"):
                self._create_tables()
            version = self.run("SELECT max(schema_version) FROM mirror")[0][0]
            if version != SCHEMA_VERSION:
                found = f"has version {version} of the tables in {self._schema}"
                raise self._unfit(f"{found}, and this command knows {SCHEMA_VERSION}: upgrade it")
            if self.run("SELECT has_vectors FROM mirror") != [(self.has_vectors,)]:
                self._create_or_drop_vectors()
            return Place(*self.run("SELECT position, model FROM mirror")[0])

    def save(self, old: Place, new: Place, *, is_in_step: bool) -> None:
        """Record a new place, unless someone else has changed the old one meanwhile."""
        saved = self.run(
            """UPDATE mirror SET position = $2, model = $3,
                in_step_at = CASE WHEN $4 THEN clock_timestamp() ELSE in_step_at END
            WHERE position = $1 RETURNING 1""",
            old.position,
            new.position,
            new.model,
            is_in_step,
        )
        if not saved:
            raise self._unfit("has another position than this mirror left there")

    def _create_tables(self) -> None:
        for statement in schema.create_tables_and_views({}):
            self.run(statement)
        # BEGIN ATOMIC binds the names now, so the function works whatever a caller's search_path.
        self.run(
            f"""CREATE FUNCTION memories_as_of(moment timestamptz) RETURNS SETOF memories
            LANGUAGE sql STABLE BEGIN ATOMIC {schema.MEMORIES_AS_OF}; END"""
        )
        for index in _INDEXES:
            self.run(f"CREATE INDEX ON {index}")
        for column in _UNSAMPLED_COLUMNS:
            self.run(f'ALTER TABLE {VERSIONS.name} ALTER "{column}" SET STATISTICS 0')
        self.run(
            """CREATE TABLE mirror (schema_version integer PRIMARY KEY, position text NOT NULL,
                has_vectors boolean NOT NULL, model text, in_step_at timestamptz)"""
        )
        self.run("INSERT INTO mirror VALUES ($1, '', false)", SCHEMA_VERSION)

    def _create_or_drop_vectors(self) -> None:
        """Follow pgvector's coming or going. Someone else's table of the same name is an error."""
        for table in (VECTORS, AWAITING_VECTORS):
            if self.has_vectors:
                self.run(f"CREATE TABLE {table.definition({})}")
            else:
                self.run(f"DROP TABLE IF EXISTS {self._schema}.{table.name}")
        self.run("UPDATE mirror SET has_vectors = $1, model = NULL", self.has_vectors)

    def _has_table(self, name: str) -> bool:
        return self.run("SELECT to_regclass($1)", f"{self._schema}.{name}") != [(None,)]

    def _vector_schema(self) -> str | None:
        """Give pgvector's schema, having turned it on if it is installed and the role may."""
        with suppress(psycopg.ProgrammingError, psycopg.NotSupportedError), self.transaction():
            if self.run("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"):
                self.run("CREATE EXTENSION IF NOT EXISTS vector")
        found = self.run(
            "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'"
        )
        return str(found[0][0]) if found else None

    def _unfit(self, problem: str) -> PostgresError:
        return PostgresError(f"{self._target} {problem}")


@contextmanager
def connected(target: Target) -> Iterator[Postgres]:
    """Connect for the length of a block, in which the driver's errors become PostgresError."""
    options: dict[str, Any] = _CONNECTION_DEFAULTS | target.options | {"client_encoding": "UTF8"}
    try:
        # Nothing is prepared, as a plan that was made for empty tables would be kept for full ones.
        connection = psycopg.connect(
            autocommit=True, prepare_threshold=None, cursor_factory=psycopg.RawCursor, **options
        )
    except psycopg.Error as error:
        raise PostgresError(f"cannot connect to {target}: {_cause(error)}") from None
    try:
        with closing(connection):
            database = Postgres(connection, target)
            database.check()
            yield database
    except psycopg.Error as error:
        raise PostgresError(f"{target} failed: {_cause(error)}") from None


def _cause(error: psycopg.Error) -> str:
    """Give an error's first line. The rest may quote a row."""
    return str(error).partition("\n")[0].removeprefix("connection failed: ")
