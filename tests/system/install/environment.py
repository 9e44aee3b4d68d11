"""A user with a virtual environment of their own."""

import os
import shlex
import subprocess
import venv
from pathlib import Path

from bench.harness.host import user_environment
from tests.support import ROOT


class Environment:
    """A virtual environment with nothing but pip, and a user's home."""

    def __init__(self, folder):
        self.folder = folder / "venv"
        self.home = folder / "home"
        self.home.mkdir(parents=True)
        self.cwd = self.home
        self.settings = {}  # named like the flags
        self.python = self.folder / "bin/python"
        self.program = self.folder / "bin/loredb"
        venv.create(self.folder, symlinks=True, with_pip=True)
        [self.site_packages] = self.folder.glob("lib/*/site-packages")
        self._empty_bytes = self._bytes()

    def shell(self, line, **variables):
        """Run a line that installs something, held to the pins. A failure fails the test."""
        inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        pins = {"PIP_CONSTRAINT": str(ROOT / "requirements/run.txt"), "PIP_QUIET": "1"}
        environment = inherited | pins | variables
        subprocess.run(line, shell=True, check=True, cwd=self.home, env=environment)

    def pip(self, *arguments, **variables):
        self.shell(shlex.join(map(str, [self.python, "-m", "pip", *arguments])), **variables)

    def variables(self):
        variables = user_environment(self.home, self.settings)
        variables.pop("PYTHONPATH", None)
        variables.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
        return variables

    def run(self, *command, stdin=""):
        return subprocess.run(
            list(map(str, command)),
            cwd=self.cwd,
            env=self.variables(),
            input=stdin,
            capture_output=True,
            text=True,
            timeout=100,
        )

    def loredb(self, *arguments, stdin=""):
        return self.run(self.program, *arguments, stdin=stdin)

    def ok(self, *arguments, stdin=""):
        """Run a `loredb` command that must succeed, and give its output."""
        done = self.loredb(*arguments, stdin=stdin)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def distributions(self):
        return {path.name.split("-")[0] for path in self.site_packages.glob("*.dist-info")}

    def installed_bytes(self):
        """The size of every file that has been installed, with the bytecode that pip compiles."""
        return self._bytes() - self._empty_bytes

    def _bytes(self):
        return sum(path.stat().st_size for path in self.site_packages.rglob("*") if path.is_file())
