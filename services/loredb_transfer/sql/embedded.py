"""Answering one query from a copy of the tables in DuckDB, which lives in memory only."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

import duckdb

from loredb.model.errors import Code, LoreError, invalid
from loredb.model.limits import MAX_QUERY_BYTES
from loredb_transfer.sql import schema
from loredb_transfer.sql.schema import AWAITING_VECTORS, VECTORS, Table
from loredb_transfer.sql.source import Source
from loredb_transfer.sql.tables import Tables

_RENAMED_TYPES = {"jsonb": "json", "jsonb[]": "json[]", "vector": "float[]"}
# A query reads the tables, and no file or URL. Nothing is downloaded, or spilled to the disk.
_SETTINGS: dict[str, Any] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
}


class Answer(NamedTuple):
    """A query's column names, and its rows as JSON values."""

    columns: list[str]
    rows: Iterator[list[Any]]
    lacks_vectors: bool  # the query may read vectors, and the server has yet to make some


class _DuckDb:
    """An empty database with the tables."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, *, has_vectors: bool) -> None:
        self._connection = connection
        self.has_vectors = has_vectors
        self.run("SET enable_progress_bar = false")
        for statement in schema.create_tables_and_views(_RENAMED_TYPES):
            self.run(statement)
        for table in (VECTORS, AWAITING_VECTORS):
            self.run(f"CREATE TABLE {table.definition(_RENAMED_TYPES)}")
        self.run(f"CREATE MACRO memories_as_of(moment) AS TABLE {schema.MEMORIES_AS_OF}")

    def run(self, statement: str, *parameters: object) -> list[tuple[Any, ...]]:
        return self._connection.execute(statement, parameters).fetchall()

    def rows_from_json(self, table: Table) -> str:
        structure = json.dumps([table.types(_RENAMED_TYPES)])
        return f"SELECT unnest(from_json($1, '{structure}'), max_depth := 2)"


@contextmanager
def answered(source: Source, query: str) -> Iterator[Answer]:
    """Copy the tables and run a SELECT, whose rows can be read until the block ends."""
    if len(query.encode(errors="replace")) > MAX_QUERY_BYTES:
        raise invalid("QUERY", f"is longer than {MAX_QUERY_BYTES} bytes")
    try:
        with closing(duckdb.connect(config=_SETTINGS)) as connection:
            statements = connection.extract_statements(query)
            if [each.type for each in statements] != [duckdb.StatementType.SELECT]:
                raise invalid("QUERY", "must be one SELECT, as the tables are only a copy")
            # Vectors are most of the data, so only a query that may read them waits for them.
            engine = _DuckDb(connection, has_vectors=VECTORS.name in query.lower())
            columns = connection.sql(query).columns  # which finds a mistake before the copying
            lacks_vectors = _load(source, engine)
            yield Answer(columns, _rows_of(connection, query), lacks_vectors)
    except duckdb.Error as error:
        raise LoreError(Code.INVALID_REQUEST, str(error)) from None


def _load(source: Source, engine: _DuckDb) -> bool:
    """Fill the tables, and say whether vectors that were wanted are missing."""
    tables = Tables(engine)
    response = source.changes("")
    tables.apply(response["changes"])
    while response["has_more"]:
        try:
            response = source.changes(response["position"])
        except LoreError as error:
            if error.code is not Code.OUT_OF_RANGE:
                raise
            tables.empty()
            response = source.changes("")
        tables.apply(response["changes"])
    if not engine.has_vectors:
        return False
    while tables.fetch_vectors(source, response.get("model", "")):
        pass
    return "model" not in response or tables.awaits_vectors()


def _rows_of(connection: duckdb.DuckDBPyConnection, query: str) -> Iterator[list[Any]]:
    """Run a query, and give its rows. DuckDB writes each cell as JSON, whatever its type."""
    result = connection.execute("SELECT to_json(COLUMNS(*)) FROM query($1)", [query])
    rows = iter(result.fetchone, None)
    return ([json.loads(cell or "null", parse_constant=str) for cell in row] for row in rows)
