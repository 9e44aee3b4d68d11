"""A project's files and git history. Paths and commits may come from anyone's memory."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from time import monotonic
from typing import Any

from loredb.model.citations import MAX_FILES, citation
from loredb_agent import state
from loredb_agent.git.project import Project
from loredb_agent.state.places import state_folder

MAX_HASHED_BYTES = 4 << 20
MAX_PATHS_TRIED, MAX_CACHED = 200, 300
GIT_S = 0.2  # for all the questions of one check together
_COMMIT = r"[0-9a-f]{40}|[0-9a-f]{64}"


class Checkout:
    def __init__(self, project: Project) -> None:
        self._project, self._root = project, project.root
        self._git_until: float | None = None

    @cached_property
    def head(self) -> tuple[str, str]:
        """The commit and the branch. Either may be empty."""
        commit, branch = self._project.head()
        return commit if re.fullmatch(_COMMIT, commit) else "", branch

    @cached_property
    def _hash_name(self) -> str:
        return self._project.hash_name()

    def inside(self, path: str) -> str | None:
        """The path from the root, if it is a regular file that is really in the project."""
        try:
            real = (self._root / path).resolve()
            relative = real.relative_to(self._root)
            return str(relative) if real.is_file() and ".git" not in relative.parts else None
        except (OSError, ValueError, RuntimeError):
            return None

    def hashes(self, path: str) -> list[str]:
        """Its blob id with line endings made plain, and as it is. Nothing for a large file."""
        from hashlib import new

        try:
            with (self._root / path).open("rb") as file:
                raw = file.read(MAX_HASHED_BYTES + 1)
        except OSError:
            return []
        kind = self._hash_name
        forms = (
            dict.fromkeys((raw.replace(b"\r\n", b"\n"), raw))
            if len(raw) <= MAX_HASHED_BYTES
            else {}
        )
        return [new(kind, b"blob %d\0%b" % (len(each), each)).hexdigest() for each in forms]

    def named_in(self, texts: Iterable[str], most: int = MAX_FILES) -> dict[str, str]:
        """The files that these texts name, with their hashes."""
        words = (
            word.strip("`'\"()[]<>,;*")
            for text in texts
            for word in text.split()
            if len(word) < 300
        )
        paths = dict.fromkeys(
            re.split(r"[:#`]", word)[0].rstrip(".!?")
            for word in words
            if "." in word[:-1] or "/" in word
        )
        found = filter(None, map(self.inside, list(paths)[:MAX_PATHS_TRIED]))
        return {
            path: next(iter(self.hashes(path)), "") for path in list(dict.fromkeys(found))[:most]
        }

    def cite(self, text: str, tags: Iterable[str] = ()) -> dict[str, Any]:
        """The `tags` and `metadata` for a memory."""
        metadata, of_files = citation(self.named_in([text, *(tags := list(tags))]), *self.head)
        return {
            "tags": list(dict.fromkeys([*tags, *of_files[: 32 - len(tags)]])),
            "metadata": metadata,
        }

    def renamed(self, path: str, commit: str) -> str | None:
        """Where a file of that commit is now."""
        if not re.fullmatch(_COMMIT, commit):
            return None
        _, listed = self._git(
            "diff-index", "--cached", "-M", "--diff-filter=R", "--name-status", "-z", commit, "--"
        )
        parts = listed.split("\0")
        new_path = dict(zip(parts[1::3], parts[2::3], strict=False)).get(path)
        return new_path and self.inside(new_path)

    def former_names(self, path: str) -> list[str]:
        _, listed = self._git(
            "log",
            "-n3",
            "--follow",
            "--diff-filter=R",
            "--name-status",
            "--format=",
            "-z",
            "--",
            path,
        )
        return listed.split("\0")[1::3]

    def lacks(self, commit: str) -> bool:
        if not re.fullmatch(_COMMIT, commit) or commit == self.head[0]:
            return False
        return self._git("merge-base", "--is-ancestor", commit, "HEAD")[0] > 0

    def _git(self, *arguments: str) -> tuple[int, str]:
        """The exit code, which is -1 if it is not known in time, and the output."""
        if not self.head[0]:
            return -1, ""
        cache, question = (
            state_folder() / "git" / state.digest(self._root),
            state.digest(self._project.stamp(), *arguments),
        )
        if (answer := (answers := state.read(cache)).get(question)) is None:
            import subprocess

            self._git_until = self._git_until or monotonic() + GIT_S
            command = ["git", "-c", "core.fsmonitor=false", "--literal-pathspecs", *arguments]
            try:
                done = subprocess.run(
                    command,
                    cwd=self._root,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    timeout=self._git_until - monotonic(),
                )
                answer = done.returncode, os.fsdecode(done.stdout[:20_000])
                state.write(cache, dict(list(answers.items())[-MAX_CACHED:]) | {question: answer})
            except (OSError, subprocess.TimeoutExpired):
                return -1, ""
        return answer[0], answer[1]
