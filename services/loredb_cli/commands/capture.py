"""capture: what the hooks record."""

from enum import StrEnum
from pathlib import Path

import typer

from loredb_agent.config.settings import load_settings
from loredb_agent.git.project import find_project
from loredb_agent.setup.edits import plan
from loredb_agent.state.gaps import Gaps, is_paused
from loredb_cli.invocation.session import (
    reporting_errors,
)

app = typer.Typer()

CAPTURE_DESCRIPTIONS = {
    "shared": "on; notes are shared, and turns are private",
    "private": "on; notes stay private until `loredb share ID`",
    "off": "off",
}


class Capture(StrEnum):
    """A mode for this project, or a switch for all projects."""

    shared = "shared"
    private = "private"
    off = "off"
    pause = "pause"
    resume = "resume"


@app.command()
@reporting_errors
def capture(setting: Capture) -> None:
    """Choose what the hooks capture. Pausing holds for all projects, and the rest for this one."""
    project = find_project(Path())
    if setting in (Capture.pause, Capture.resume):
        Gaps(None).set_open(setting is Capture.pause)
    else:
        edit = plan(project.settings_file, lambda document: document.update(capture=setting.value))
        if edit:
            edit.make()
        Gaps(project.git or project.root).set_open(setting is Capture.off)
    if is_paused():
        print("Capture is paused in every project, until `loredb capture resume`.")
    else:
        print(f"Capture in this project is {CAPTURE_DESCRIPTIONS[load_settings(Path()).capture]}.")
