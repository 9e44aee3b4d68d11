"""Whether each host that was set up really runs the hook. Only its having done so proves that."""

import json
import re
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from loredb.model.errors import StartupError
from loredb_agent.git.project import Project
from loredb_agent.hook.events import PROBE
from loredb_agent.hook.last_runs import ESSENTIAL_MOMENTS, last_runs
from loredb_agent.hook.main import is_turned_off
from loredb_agent.hosts import every_host
from loredb_agent.hosts.host import Host
from loredb_agent.hosts.parts import NAME, OUR_HOOK, hook_commands
from loredb_agent.setup import jsonc
from loredb_agent.setup.checks import Check
from loredb_agent.setup.edits import text_of
from loredb_agent.setup.installation import hook_files
from loredb_agent.setup.program import own_command

_MOMENTS_IN_WORDS = {
    "start": "a session starts",
    "prompt": "a prompt is sent",
    "stop": "a turn ends",
}


def check_hosts(project: Project) -> Iterator[Check]:
    """Give a check for each host that has the hook in the project's files or the user's."""
    installed = []  # each host, with the program that each of its files would start
    for host in every_host():
        programs = {}
        for path in (*hook_files(host, project.root), *hook_files(host, Path.home())):
            try:
                if program := _program_in(path):
                    programs[path] = program
            except (StartupError, ValueError, TypeError, AttributeError) as error:
                yield Check("hooks", "fail", f"{path} cannot be read: {error}", "Mend that file.")
        if programs:
            installed.append((host, programs))
    if not installed:
        yield Check("hooks", "fail", "no agent has them", "Run `loredb init`.")
        return
    fault = _own_fault(project.root)
    for host, programs in installed:
        missing = [program for program in programs.values() if not shutil.which(program)]
        cause = f"{missing[0]} is not on the PATH" if missing else fault
        if cause:
            finding = f"{host.title}: {cause}"
            yield Check("hooks", "fail", finding, "Mend that, or run `loredb init`.")
        else:
            yield _check_last_runs(host, project, list(programs))


def obstacle_to(host: Host, files: list[Path]) -> str:
    """Name the step that the host is known to need, unless one of these files is past it."""
    obstacles = [host.obstacle(path) for path in files]
    return obstacles[0] if obstacles and all(obstacles) else ""


def _check_last_runs(host: Host, project: Project, files: list[Path]) -> Check:
    """Check that the host has run the hook at each essential moment."""
    times = last_runs(host.name, project)
    unseen = [moment for moment in ESSENTIAL_MOMENTS if moment not in times]
    if not unseen:
        day = time.strftime("%Y-%m-%d", time.localtime(max(times.values())))
        return Check("hooks", "ok", f"{host.title} runs them, and last did on {day}")
    if times:
        finding = f"{host.title} has not yet run them when {_MOMENTS_IN_WORDS[unseen[0]]}"
    else:
        finding = f"{host.title} has not run them here yet"
    if obstacle := obstacle_to(host, files):
        return Check("hooks", "fail", finding, obstacle)
    return Check("hooks", "note", finding, host.first_step)


def _program_in(path: Path) -> str:
    """Give the program that a file's hook would start, or nothing if it has no hook of ours."""
    text = text_of(path)
    if text is None:
        return ""
    if path.suffix == ".js":
        found = re.search(r'HOOK = \[("(?:[^"\\]|\\.)*")', text)
        return json.loads(found[1]) if found else ""
    document = jsonc.loads(text)
    plugins = document.get("enabledPlugins", {})
    if any(is_on and name.startswith(f"{NAME}@") for name, is_on in plugins.items()):
        return NAME
    ours = [line for line in hook_commands(document) if re.search(OUR_HOOK, line)]
    return shlex.split(min(ours))[0] if ours else ""


def _own_fault(root: Path) -> str:
    """Run our own hook, never the command that a repository wrote, and give its complaint."""
    if is_turned_off():
        return "LOREDB_HOOKS turns them off"
    event = {"hook_event_name": "SessionStart", "source": PROBE, "cwd": str(root)}
    output = subprocess.check_output([*own_command(), "hook"], input=json.dumps(event).encode())
    message: str = json.loads(output or "{}").get("systemMessage", "")
    return message.removeprefix("LoreDB: ").removesuffix(". Run `loredb doctor`.")
