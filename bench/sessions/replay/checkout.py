"""A git checkout that stands in for the one in which the sessions were recorded."""

import json
import os
import re
import subprocess
from contextlib import suppress
from copy import deepcopy
from datetime import datetime
from pathlib import Path, PurePosixPath

from bench.sessions.corpus import Recording, blocks_of
from loredb_client.results import Json

_BRANCH = "refs/heads/main"


def create(checkout: Path) -> None:
    """Make a repository with one empty commit."""
    checkout.mkdir(parents=True)
    _git(checkout, "init", "--quiet", "--initial-branch=main")
    first = {"date": "2000-01-01T00:00:00Z", "author": "bot", "subject": "Start", "body": ""}
    _git(checkout, "fast-import", "--quiet", stdin=_commit_header(first))


def add_commits(checkout: Path, commits: list[Json]) -> None:
    """Make a real commit of each, with its message, author, date and paths."""
    stream = [f"reset {_BRANCH}\nfrom {_BRANCH}^0\n"]
    for number, commit in enumerate(sorted(commits, key=lambda each: each["date"])):
        stream.append(_commit_header(commit))
        for path in commit["paths"]:
            stream.append(f"M 100644 inline {json.dumps(path, ensure_ascii=False)}\n")
            stream.append(_data(str(number)))
    _git(checkout, "fast-import", "--quiet", stdin="".join(stream))


def moved_entries(recording: Recording, checkout: Path) -> list[Json]:
    """Give a session's lines with their folders and their tools' paths moved to the checkout.

    What was said and run is left alone, so that quotations of it hold in any run.
    """
    entries = deepcopy(recording.entries)
    for entry in entries:
        if entry.get("cwd"):
            entry["cwd"] = moved(entry["cwd"], recording.folder, checkout) or str(checkout)
        for block in blocks_of(entry):
            given = block.get("input", {})
            for name in ("file_path", "notebook_path", "path"):
                if isinstance(given.get(name), str):
                    given[name] = moved(given[name], recording.folder, checkout) or given[name]
    return entries


def moved(path: str, folder: str, checkout: Path) -> str | None:
    """Give the checkout's counterpart of a recorded path, or None if it is outside `folder`."""
    parts = _parts(path)
    root = _parts(folder)
    if not root or ".." in parts:
        return None
    if [part.lower() for part in parts[: len(root)]] != [part.lower() for part in root]:
        return None
    return str(checkout.joinpath(*parts[len(root) :]))


def touch(checkout: Path, path: Path) -> None:
    """Put a small file at a path, if that is in the checkout's working tree."""
    if not path.is_relative_to(checkout) or ".git" in path.relative_to(checkout).parts:
        return
    with suppress(OSError):  # a name may have been a file at one time and a folder at another
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n")


def _parts(path: str) -> tuple[str, ...]:
    r"""Split a path, so that `C:\a`, `C:/a` and Git Bash's `/C/a` all agree."""
    path = re.sub(r"^([A-Za-z]):", r"/\1", path.replace("\\", "/"))
    return PurePosixPath(path).parts


def _commit_header(commit: Json) -> str:
    """Begin a commit in the language of `git fast-import`."""
    seconds = int(datetime.fromisoformat(commit["date"]).timestamp())
    committer = f"{commit['author']} <{commit['author']}@example.com> {seconds} +0000"
    message = f"{commit['subject']}\n\n{commit['body']}".strip()
    return f"commit {_BRANCH}\ncommitter {committer}\n{_data(message)}"


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}\n"


def _git(checkout: Path, *arguments: str, stdin: str = "") -> None:
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    command = ["git", "-C", str(checkout), *arguments]
    subprocess.run(command, input=stdin.encode(), env=environment, check=True)
