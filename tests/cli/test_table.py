"""The table of commands, and what running one of them imports."""

import subprocess
import sys

import pytest
import typer

from loredb_cli.commands.loading import add_commands, empty_app
from loredb_cli.table import MODULES

LIST_MODULES = """
import sys
from loredb_cli.main import main
try:
    main()
finally:
    print(*sys.modules)
"""
SLOW_TO_IMPORT = {"asyncio", "google.protobuf", "grpc", "numpy", "pydantic"}


@pytest.mark.parametrize("module", MODULES)
def test_the_table_names_exactly_the_commands_of_each_module(module):
    app = empty_app()
    add_commands(app, module)
    assert set(typer.main.get_command(app).commands) == set(MODULES[module])


def test_a_command_imports_no_other_commands_module_and_no_slow_library():
    command = [sys.executable, "-c", LIST_MODULES, "recall", "--help"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    imported = set(output.splitlines()[-1].split())
    commands = {name for name in imported if name.startswith("loredb_cli.commands.")}
    assert commands == {"loredb_cli.commands.loading", "loredb_cli.commands.memories"}
    assert imported.isdisjoint(SLOW_TO_IMPORT)
