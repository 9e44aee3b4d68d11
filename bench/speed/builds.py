"""The source trees that are compared: this checkout, and a git revision unpacked beside it.

Both run on this Python and its installed dependencies, with their own source first on the path.
"""

import compileall
import os
import shutil
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import ROOT
from bench.harness.deployment import clean_environment

LAST_RELEASE = "a8bf131"
LAST_RELEASE_NAME = "0.1.0"
KEPT = ROOT / ".tools" / "bench"  # has a folder for each commit

# With -P, no module is imported from the working directory.
PROGRAM = [sys.executable, "-P", "-m", "loredb_cli"]

_PRINT_ORIGINS = """
import importlib.util, sys
for name in sys.argv[1:]:
    print(importlib.util.find_spec(name).origin)
"""


class BuildError(Exception):
    """A revision cannot be found, or cannot be run."""


@dataclass(frozen=True)
class Build:
    """A source tree of LoreDB."""

    name: str  # for the tables
    source: Path
    cache: Path | None = None  # for what it makes that later runs can use, if it never changes

    @property
    def environment(self) -> dict[str, str]:
        """The variables with which PROGRAM, and any worker that it starts, runs this source."""
        folders = sorted({str(package.parent) for package in self._packages()})
        return {"PYTHONPATH": os.pathsep.join(folders)}

    def prepare(self) -> None:
        """Byte-compile the source, and check that it is what Python imports and that it runs."""
        packages = self._packages()
        for package in packages:
            compileall.compile_dir(package, quiet=1)
        names = [package.name for package in packages]
        origins = self._output([sys.executable, "-P", "-c", _PRINT_ORIGINS, *names])
        for package, origin in zip(packages, origins.splitlines(), strict=True):
            if Path(origin).parent != package:
                raise BuildError(f"{self.name} would run {origin}, which is not its own")
        self._output([*PROGRAM, "serve", "--help"])

    def _packages(self) -> list[Path]:
        try:
            project = tomllib.loads((self.source / "pyproject.toml").read_text())
            packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
        except (FileNotFoundError, KeyError):
            raise BuildError(f"{self.name} has no pyproject.toml that lists its packages") from None
        return [self.source / package for package in packages]

    def _output(self, command: list[str]) -> str:
        environment = clean_environment(self.environment)
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode:
            raise BuildError(f"{self.name} does not run on what is installed:\n{done.stderr}")
        return done.stdout


CHECKOUT = Build("Now", ROOT)


def unpack(revision: str, kept: Path = KEPT) -> Build:
    """Make a revision of this repository ready to run. It is unpacked only the first time."""
    commit = _commit_of(revision)
    folder = kept / commit
    source = folder / "source"
    if not source.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder) as scratch:
            archive = Path(scratch, "source.zip")
            subprocess.run(["git", "archive", "--output", archive, commit], cwd=ROOT, check=True)
            shutil.unpack_archive(archive, Path(scratch, "source"))
            Path(scratch, "source").rename(source)  # so that half of a tree is never used
    name = LAST_RELEASE_NAME if commit.startswith(LAST_RELEASE) else commit[:7]
    build = Build(name, source, cache=folder)
    build.prepare()
    return build


def _commit_of(revision: str) -> str:
    command = ["git", "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}"]
    found = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if found.returncode:
        raise BuildError(
            f"this checkout has no revision {revision}. Fetch it (in a shallow clone, with "
            "`git fetch --unshallow`), name another with --baseline, or pass --baseline none"
        )
    return found.stdout.strip()
