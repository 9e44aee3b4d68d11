"""A repository's commits: those whose message gives a reason."""

import re
import subprocess
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from loredb.model.citations import MAX_FILES, citation
from loredb.model.edge_kinds import REVERTS
from loredb_transfer.importing.importer import Importer

MAX_MESSAGE_CHARS, MIN_BODY_WORDS = 4000, 5
# Otherwise git's caches grow with the history, to hundreds of megabytes.
_FRUGAL = (
    "-c",
    "core.deltaBaseCacheLimit=8m",
    "-c",
    "core.packedGitLimit=32m",
    "-c",
    "core.packedGitWindowSize=4m",
)
_TRAILER = re.compile(
    r"(?im)^(?:[a-z-]+-(?:by|id|on|session): .*|\(cherry picked from .*|.{0,3}generated with .*)$"
)
_REVERTED = re.compile(r"This reverts commit ([0-9a-f]{40,64})")
_REASON = re.compile(
    r"(?i)\b(?:because|since|so that|due to|instead of|otherwise"
    r"|to (?:avoid|prevent|stop|keep|allow))\b|, (?:so|as) "
)


def git_output(root: Path, *arguments: str) -> str:
    done = subprocess.run(["git", "-C", root, *arguments], capture_output=True, errors="replace")
    if done.returncode:
        raise ValueError(done.stderr.strip())
    return done.stdout


def import_commits(root: Path, branch: str, importer: Importer) -> None:
    # A shallow clone's oldest commits seem to have added every file.
    is_shallow = git_output(root, "rev-parse", "--is-shallow-repository").startswith("true")
    oldest = git_output(root, "rev-list", "--max-parents=0", "HEAD").split() if is_shallow else []
    for commit, time, author, message, files in _log(root):
        subject, _, body = _TRAILER.sub("", message).strip().partition("\n")
        # Git wraps its prose, and a memory reads better without the breaks.
        body = re.sub(r"(?<=\S)\n(?=[^\s*-])", " ", body.strip())
        explained = (
            len(body.split()) >= MIN_BODY_WORDS or _REASON.search(subject) or _REVERTED.search(body)
        )
        if not explained or author.endswith("[bot]"):
            importer.counts["skipped"] += 1
            importer.advance(1)
            continue
        metadata, tags = citation({} if commit in oldest else files, commit, branch)
        content = {"type": "episodic", "data": f"{subject}\n{body}".strip()[:MAX_MESSAGE_CHARS]}
        described = {
            "source": f"commit {commit[:10]}",
            "occurred_at": 1000 * time,
            "tags": tags,
            "metadata": metadata,
        }
        links = (
            {"link": {"origin": f"commit {other}", "kind": REVERTS, "if_present": True}}
            for other in _REVERTED.findall(body)
        )
        importer.add(f"commit {commit[:10]}", f"commit {commit}", content | described, *links)


def _log(root: Path) -> Iterator[tuple[str, int, str, str, dict[str, str]]]:
    """Oldest first: each one's id, time, author, message, and the files that it left."""
    options = (
        "--reverse",
        "--topo-order",
        "--raw",
        "--no-abbrev",
        "--no-renames",
        "--no-show-signature",
        "-z",
    )
    command = [
        "git",
        "-C",
        str(root),
        *_FRUGAL,
        "log",
        *options,
        "--format=%H %at %an%n%B",
        "HEAD",
        "--",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as git:
        fields, entry, files = _fields(git), "", dict[str, str]()
        for text in chain(fields, [""]):
            if text.lstrip().startswith(":"):
                path, (*_, blob, status) = next(fields), text.split()
                if status != "D" and len(files) < MAX_FILES:
                    files[path] = blob
                continue
            if entry:
                heading, _, message = entry.partition("\n")
                commit, time, author = heading.split(" ", 2)
                yield commit, int(time or 0), author, message, files
            entry, files = text, {}
    if git.returncode:
        raise ValueError("git could not read its history")


def _fields(git: "subprocess.Popen[bytes]") -> Iterator[str]:
    rest = b""
    while git.stdout and (chunk := git.stdout.read(1 << 16)):
        *whole, rest = (rest + chunk).split(b"\0")
        yield from (each.decode(errors="replace") for each in whole)
