"""Reading a git directory's own files. Running git would be too slow for a prompt."""

import os
from _blake2 import blake2b  # hashlib would load OpenSSL
from pathlib import Path

MAX_FILE_BYTES = 1 << 20
OBJECT_ID = r"[0-9a-f]{40}|[0-9a-f]{64}"  # with SHA-1 or SHA-256


def own_directory(root: Path) -> Path:
    """Give a worktree's own git directory. In a linked worktree, `.git` is a file that names it."""
    git = root / ".git"
    if git.is_file():
        return root / read_text(git).removeprefix("gitdir:").strip()
    return git


def common_directory(root: Path) -> Path | None:
    """Give the git directory that a worktree shares with the others, if `root` is one."""
    git = own_directory(root)
    if not git.is_dir():
        return None
    return (git / read_text(git / "commondir").strip()).resolve()


def written_remotes(git: Path) -> dict[str, str]:
    """Give each remote's URL as the repository's own config has it, oldest first."""
    urls: dict[str, str] = {}
    remote = None
    for line in read_text(git / "config").splitlines():
        name, _, value = (part.strip() for part in line.partition("="))
        if name.startswith("["):
            remote = name.split('"')[1] if name.lower().startswith('[remote "') else None
        elif remote and name.lower() == "url":
            urls.setdefault(remote, value.strip('"'))
    return urls


def birthmark(git: Path) -> str:
    """Tell a git directory from others that have had its path, here or on another machine.

    Git writes `description` once, when it makes the directory, and a move keeps the file's time.
    """
    description = git / "description"
    if description.exists():
        return short_digest(str(description.stat().st_mtime_ns))
    return short_digest(str(git.exists() and git.stat().st_ino))


def fingerprint(git: Path) -> str:
    """Digest what a checkout's namespace is derived from. The URLs may hold passwords."""
    return short_digest(repr((birthmark(git), written_remotes(git))), 24)


def short_digest(text: str, length: int = 8) -> str:
    """Hash a text that may hold a path, whose bytes need not be UTF-8."""
    return blake2b(os.fsencode(text)).hexdigest()[:length]


def read_text(path: Path) -> str:
    """Read the start of a small file. Anything but a regular file is empty."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return os.fsdecode(file.read(MAX_FILE_BYTES))
