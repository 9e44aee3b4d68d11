"""Asking git a question that its files do not answer. A prompt's usual path never does."""

import os
import subprocess
from pathlib import Path
from time import monotonic

PATIENT_S = 10  # how long git may take for a caller that has no deadline of its own
# These would point git at another repository than the one that it is run in.
_REDIRECTIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR")


def ask_git(folder: Path, deadline: float, *arguments: str, stdin: str = "") -> list[str]:
    """Give the lines that git prints, or none if it fails. TimeoutError if it takes too long."""
    environment = {name: value for name, value in os.environ.items() if name not in _REDIRECTIONS}
    try:
        done = subprocess.run(
            # With no protocol allowed, a partial clone cannot fetch an object that it lacks.
            ["git", "-c", "protocol.allow=never", *arguments],
            cwd=folder,
            env=environment | {"GIT_NO_LAZY_FETCH": "1"},
            input=os.fsencode(stdin),
            capture_output=True,
            timeout=deadline - monotonic(),
        )
    except subprocess.TimeoutExpired:
        raise TimeoutError(f"git {arguments[0]} took too long in {folder}") from None
    except OSError:
        return []
    if done.returncode:
        return []
    return os.fsdecode(done.stdout).splitlines()
