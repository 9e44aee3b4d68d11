"""Each name that a program may depend on, beside those in the .proto files: one to a line."""

import asyncio
import inspect
import re

import duckdb
import typer
import yaml

import loredb_client
import loredb_client.langgraph
from loredb_agent.mcp.resources import RESOURCES
from loredb_agent.mcp.server import make_server
from loredb_agent.mcp.toolsets import NAMES
from loredb_cli.commands.app import app
from loredb_server.settings import DESCRIPTIONS, FLAG_FORM, make_parser
from loredb_transfer.sql.schema import VECTORS, create_tables_and_views
from tests.support import ROOT


def python_names():
    for module in (loredb_client, loredb_client.langgraph):
        for name in module.__all__:
            kind, owner = getattr(module, name), f"{module.__name__}.{name}"
            yield owner
            if inspect.isroutine(kind):
                yield from arguments(owner, kind)
                continue
            fields = {*getattr(kind, "__annotations__", ()), *getattr(kind, "__members__", ())}
            yield from (f"{owner}.{field}" for field in fields if field[0] != "_")
            for member, function in inspect.getmembers(kind, inspect.isfunction):
                if function.__module__.startswith("loredb") and re.match("[a-z]|__init", member):
                    yield from arguments(f"{owner}.{member}", function)


def arguments(name, function):
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.name.startswith("_"):
            continue
        by_place = each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
        yield f"{name}({each.name}{f' at {place}' * by_place})"


def command_names(name, command):
    yield name
    for parameter in command.params:
        flags = (*parameter.opts, *parameter.secondary_opts)
        yield from (f"{name} {flag}" for flag in flags if flag.startswith("-"))
    for word, inner in getattr(command, "commands", {}).items():
        yield from command_names(f"{name} {word}", inner)


def chart_values(name, values):
    for key, value in values.items():
        yield f"{name}{key}"
        yield from chart_values(f"{name}{key}.", value) if isinstance(value, dict) else ()


def sql_names():
    with duckdb.connect() as database:
        for statement in create_tables_and_views({"jsonb": "json", "jsonb[]": "json[]"}):
            database.execute(statement)
        columns = database.execute("SELECT table_name, column_name FROM information_schema.columns")
        yield from (f"sql {table}.{column}" for table, column in columns.fetchall())
    yield from (f"sql {VECTORS.name}.{column}" for column in VECTORS.columns)


def surface(metrics_text):
    yield from python_names()
    yield from command_names("loredb", typer.main.get_command(app))
    for parser in map(make_parser, (FLAG_FORM, *DESCRIPTIONS)):
        yield from (f"{parser.prog} {flag}" for flag in parser._option_string_actions)
    for tool in asyncio.run(make_server(None, NAMES).list_tools()):
        yield from (f"tool {tool.name}({each})" for each in tool.input_schema["properties"])
    for resources in RESOURCES.values():
        yield from (f"resource {each.uri}" for each in resources)
    yield from sql_names()
    yield from (f"metric {each}" for each in re.findall(r"# TYPE (loredb_\w+)", metrics_text))
    values = yaml.safe_load((ROOT / "charts/loredb/values.yaml").read_text())
    yield from chart_values("chart ", values)
