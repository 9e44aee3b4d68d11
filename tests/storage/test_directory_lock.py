"""The lock on a data directory."""

import os
import subprocess
from pathlib import Path

import pytest

from loredb.model.errors import StartupError
from loredb_storage.disk.directory import locked_directory


def is_open_on(descriptor, path):
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except OSError:
        return False


def test_the_lock_ends_with_its_block_though_a_child_still_has_the_file_open(tmp_path):
    with locked_directory(tmp_path) as directory:
        with pytest.raises(StartupError, match="is in use"), locked_directory(tmp_path):
            pass
        # As a checkpoint's child has it, between its fork and its first step.
        descriptors = [int(each.name) for each in Path("/dev/fd").iterdir()]
        [held] = [each for each in descriptors if is_open_on(each, directory.lock)]
        child = subprocess.Popen(["cat"], stdin=subprocess.PIPE, pass_fds=[held])
    with child, locked_directory(tmp_path):
        assert child.poll() is None
