"""The files that memories cite, as a project has them now.

The paths and commits that it is asked about may come from anyone's memory.
"""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from time import monotonic

from loredb.model.citations import MAX_FILES, citation
from loredb.model.limits import MAX_CITED, MAX_TAGS
from loredb_agent import Json, state
from loredb_agent.git.directory import OBJECT_ID
from loredb_agent.git.project import Project
from loredb_agent.state.places import state_folder

MAX_HASHED_BYTES = 4 << 20
MAX_PATHS_TRIED = 200
MAX_PATH_CHARS = 300
MAX_CACHED_ANSWERS = 300
MAX_ANSWER_BYTES = 20_000
GIT_S = 0.2  # for all the questions of one Checkout together
_UNKNOWN = -1  # stands for the exit code of a git that did not answer in time
_ONLY_RENAMES = ("--diff-filter=R", "--name-status", "-z")  # gives a status and two paths for each


class Checkout:
    """A project's files and history at one moment. Make a new one for each check."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._root = project.root
        self._git_deadline: float | None = None

    @cached_property
    def head(self) -> tuple[str, str]:
        """The commit and the branch. Either may be empty."""
        commit, branch = self._project.head()
        if not re.fullmatch(OBJECT_ID, commit):
            commit = ""
        return commit, branch

    @cached_property
    def _hash_name(self) -> str:
        return self._project.hash_name()

    def inside(self, path: str) -> str | None:
        """Give the path from the root, if it is a regular file that is really in the project."""
        try:
            real = (self._root / path).resolve()
            relative = real.relative_to(self._root)
            return str(relative) if real.is_file() and ".git" not in relative.parts else None
        except (OSError, ValueError, RuntimeError):
            return None

    def files_among(self, paths: Iterable[str]) -> list[str]:
        """List those of the paths that are `inside`, each once and from the root."""
        files = filter(None, map(self.inside, paths))
        return list(dict.fromkeys(files))

    def hashes(self, path: str) -> list[str]:
        """Give a file's blob id with line endings made plain, and then as it is, if that differs.

        A file that is large or cannot be read has none.
        """
        import hashlib  # it loads OpenSSL

        try:
            with (self._root / path).open("rb") as file:
                raw = file.read(MAX_HASHED_BYTES + 1)
        except OSError:
            return []
        if len(raw) > MAX_HASHED_BYTES:
            return []
        forms = dict.fromkeys((raw.replace(b"\r\n", b"\n"), raw))
        blobs = (b"blob %d\0%b" % (len(form), form) for form in forms)
        return [hashlib.new(self._hash_name, blob).hexdigest() for blob in blobs]

    def named_in(self, texts: Iterable[str], most: int = MAX_FILES) -> dict[str, str]:
        """Give the files that these texts name, each with its hash, which may be empty."""
        candidates = list(dict.fromkeys(_possible_paths(texts)))[:MAX_PATHS_TRIED]
        named = {}
        for path in self.files_among(candidates)[:most]:
            hashes = self.hashes(path)
            named[path] = hashes[0] if hashes else ""
        return named

    def cite(self, text: str, tags: Iterable[str] = ()) -> Json:
        """Give the `tags` and `metadata` that tie a memory to the files that it names."""
        own_tags = list(tags)
        metadata, file_tags = citation(self.named_in([text, *own_tags]), *self.head)
        all_tags = [*own_tags, *file_tags[: MAX_TAGS - len(own_tags)]]
        return {"tags": list(dict.fromkeys(all_tags)), "metadata": metadata}

    def request_fields(self, texts: Iterable[str]) -> Json:
        """Give the `files`, `commit` and `branch` of a request whose texts may become notes."""
        named = self.named_in(texts, MAX_CITED)
        files = [{"path": path, "hash": file_hash} for path, file_hash in named.items()]
        commit, branch = self.head
        return {"files": files, "commit": commit, "branch": branch}

    def renamed(self, path: str, commit: str) -> str | None:
        """Give the present path of a file that has been renamed since a commit."""
        if not re.fullmatch(OBJECT_ID, commit):
            return None
        _, listed = self._git("diff-index", "--cached", "-M", *_ONLY_RENAMES, commit, "--")
        fields = listed.split("\0")
        new_paths = dict(zip(fields[1::3], fields[2::3], strict=False))
        return self.inside(new_paths[path]) if new_paths.get(path) else None

    def former_names(self, path: str) -> list[str]:
        """List the paths that a file had before its last three renames."""
        _, listed = self._git("log", "-n3", "--follow", "--format=", *_ONLY_RENAMES, "--", path)
        return listed.split("\0")[1::3]

    def lacks(self, commit: str) -> bool:
        """Tell whether a commit is surely not in the history of HEAD."""
        if not re.fullmatch(OBJECT_ID, commit) or commit == self.head[0]:
            return False
        exit_code, _ = self._git("merge-base", "--is-ancestor", commit, "HEAD")
        return exit_code > 0

    def _git(self, *arguments: str) -> tuple[int, str]:
        """Give git's exit code and output, which are cached until HEAD or the index changes."""
        if not self.head[0]:
            return _UNKNOWN, ""
        cache = state_folder() / "git" / state.digest(self._root)
        answers = state.read(cache)
        question = state.digest(self._project.stamp(), *arguments)
        if question in answers:
            exit_code, output = answers[question]
            return exit_code, output

        import subprocess

        self._git_deadline = self._git_deadline or monotonic() + GIT_S
        try:
            done = subprocess.run(
                ["git", "-c", "core.fsmonitor=false", "--literal-pathspecs", *arguments],
                cwd=self._root,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=self._git_deadline - monotonic(),
            )
            answer = (done.returncode, os.fsdecode(done.stdout[:MAX_ANSWER_BYTES]))
            latest = dict(list(answers.items())[-MAX_CACHED_ANSWERS:])
            state.write(cache, latest | {question: answer})
        except (OSError, subprocess.TimeoutExpired):
            return _UNKNOWN, ""
        return answer


def _possible_paths(texts: Iterable[str]) -> Iterator[str]:
    """Give each word that looks like a path, without its quotes, line number or punctuation."""
    for text in texts:
        for word in text.split():
            bare = word.strip("`'\"()[]<>,;*")
            if len(word) < MAX_PATH_CHARS and ("." in bare[:-1] or "/" in bare):
                yield re.split(r"[:#`]", bare)[0].rstrip(".!?")
