"""What git knows of a repository's files and commits."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from loredb.model.citations import MAX_FILES
from loredb_agent.git.project import Project

MAX_FORMER_NAMES = 2
_READ_BYTES = 1 << 16
_SETTINGS = (
    "core.fsmonitor=false",
    "log.showSignature=false",
    # Otherwise git's caches grow with the history, to hundreds of megabytes.
    "core.deltaBaseCacheLimit=8m",
    "core.packedGitLimit=32m",
    "core.packedGitWindowSize=4m",
)


class Commit(NamedTuple):
    """A commit, with some of the files that it left and their blob ids."""

    id: str
    time_ms: int
    author: str
    message: str
    files: dict[str, str]


class FileHistory(NamedTuple):
    """What the commits up to HEAD have done, by path."""

    changed_ms: dict[str, int]  # when its content last changed under that name
    # The last commit that did anything to it, even delete it: its Unix time in seconds, and its id.
    last_commits: dict[str, tuple[int, str]]
    renamed_from: dict[str, str]


class Repository:
    """One checkout. Its methods raise ValueError with git's own words if git fails.

    `followed` are the patterns of the files whose history is of interest.
    """

    def __init__(self, project: Project, followed: Sequence[str]) -> None:
        self.project = project
        self._ancestors: dict[str, bool] = {}
        self._followed = [f":(icase){pattern}" for pattern in followed]

    @cached_property
    def has_commits(self) -> bool:
        return bool(self.project.head()[0])

    @cached_property
    def default_namespace(self) -> str:
        return self.project.default_namespace()

    @cached_property
    def tracked(self) -> set[str]:
        return set(self._fields("ls-files", "-z"))

    @cached_property
    def checkout_time(self) -> int:
        """Give the time of the commit that is checked out, in Unix seconds, or zero."""
        return int(self._output("log", "-1", "--format=%ct")) if self.has_commits else 0

    @cached_property
    def is_shallow(self) -> bool:
        return self._output("rev-parse", "--is-shallow-repository") == "true"

    @cached_property
    def first_commits(self) -> list[str]:
        """List the commits that have no parent, or none that a shallow clone has fetched."""
        if not self.has_commits:
            return []
        return self._output("rev-list", "--max-parents=0", "HEAD", "--").split()

    def count_commits(self) -> int:
        return int(self._output("rev-list", "--count", "HEAD", "--")) if self.has_commits else 0

    def untracked(self, folder: str) -> list[str]:
        """List the files in a folder that git neither tracks nor ignores."""
        options = ("--others", "--exclude-standard", "-z")
        return list(self._fields("ls-files", *options, "--", f":(literal){folder}"))

    def ignores(self, folder: str) -> bool:
        return self._says_yes("check-ignore", "--quiet", "--", folder)

    def descends_from(self, commit: str) -> bool:
        """Tell whether HEAD has a commit in its history. The id may be anything that was stored."""
        if commit not in self._ancestors:
            question = ("merge-base", "--is-ancestor", commit, "HEAD")
            self._ancestors[commit] = commit.isalnum() and self._says_yes(*question)
        return self._ancestors[commit]

    @cached_property
    def is_on_main_branch(self) -> bool:
        """Tell whether the branch is the remote's default, or without one, has a usual name."""
        _, branch = self.project.head()
        default = self._output("for-each-ref", "--format=%(symref)", "refs/remotes/origin/HEAD")
        if default:
            return branch == default.removeprefix("refs/remotes/origin/")
        return branch in ("main", "master", "trunk")

    def marked(self, attribute: str) -> set[str]:
        """Give the tracked files for which .gitattributes sets an attribute."""
        wanted = (f":(attr:{attribute})", f":(attr:{attribute}=true)")
        return set(self._fields("ls-files", "-z", "--", *wanted))

    def changed_ms(self, name: str) -> int | None:
        """Give the time of the last commit that did more to a file than rename it."""
        times = map(self.file_history.changed_ms.get, (name, *self.former_names(name)))
        return next(filter(None, times), None)

    def former_names(self, name: str) -> list[str]:
        """List a file's latest earlier names that no other file has taken since."""
        names: list[str] = []
        while len(names) < MAX_FORMER_NAMES and name in self.file_history.renamed_from:
            name = self.file_history.renamed_from[name]
            names.append(name)
        return [each for each in names if each not in self.tracked]

    @cached_property
    def file_history(self) -> FileHistory:
        history = FileHistory({}, {}, {})
        if not self.has_commits:
            return history
        options = ("--name-status", "--find-renames", "-z", "--format=%at %ct %H")
        fields = self._fields("log", *options, "HEAD", "--", *self._followed)
        authored_s = 0
        commit = (0, "")
        for status in filter(None, map(str.strip, fields)):  # newest first
            if status[0].isdecimal():
                authored, committed, commit_id = status.split()
                authored_s = int(authored)
                commit = (int(committed), commit_id)
                continue
            name = next(fields)
            history.last_commits.setdefault(name, commit)
            if status.startswith("R"):
                old_name = name
                name = next(fields)
                history.last_commits.setdefault(name, commit)
                history.renamed_from.setdefault(name, old_name)
            if status != "R100":
                history.changed_ms.setdefault(name, 1000 * authored_s)
        return history

    def commits(self) -> Iterator[Commit]:
        """Give the commits up to HEAD, oldest first."""
        order = ("--reverse", "--topo-order")
        form = ("--raw", "--no-abbrev", "--no-renames", "-z", "--format=%H %at %an%n%B")
        fields = self._fields("log", *order, *form, "HEAD", "--")
        entry = ""
        files: dict[str, str] = {}
        for text in chain(fields, [""]):
            if text.lstrip().startswith(":"):
                *_, blob, status = text.split()
                path = legible(next(fields))
                if status != "D" and len(files) < MAX_FILES:
                    files[path] = blob
                continue
            if entry:
                heading, _, message = legible(entry).partition("\n")
                commit_id, seconds, author = heading.split(" ", 2)
                yield Commit(commit_id, 1000 * int(seconds or 0), author, message, files)
            entry = text
            files = {}

    def _command(self) -> list[str | Path]:
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        return ["git", "-C", self.project.root, *settings]

    def _says_yes(self, *arguments: str) -> bool:
        return subprocess.run([*self._command(), *arguments], capture_output=True).returncode == 0

    def _output(self, *arguments: str) -> str:
        done = subprocess.run([*self._command(), *arguments], capture_output=True, errors="replace")
        if done.returncode:
            raise ValueError(done.stderr.strip())
        return done.stdout.strip()

    def _fields(self, *arguments: str) -> Iterator[str]:
        """Give what git prints, which may be very long, as it comes and split at each NUL."""
        command = [*self._command(), *arguments]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as git:
            rest = b""
            while git.stdout and (chunk := git.stdout.read(_READ_BYTES)):
                *whole, rest = (rest + chunk).split(b"\0")
                yield from map(os.fsdecode, whole)
        if git.returncode:
            self._output("rev-parse", "--git-dir")  # which says why, if it is the repository
            raise ValueError(f"`git {arguments[0]}` failed")


def legible(text: str) -> str:
    """Replace the bytes of a name or a message that are not UTF-8."""
    return os.fsencode(text).decode(errors="replace")
