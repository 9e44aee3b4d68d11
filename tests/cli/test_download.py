"""Fetching a backup whose bytes go wrong on the way."""

import os
from base64 import b64decode, b64encode

import pytest

from loredb.model.errors import StartupError
from loredb_cli.backups.download import download_files, download_tar
from loredb_cli.backups.places import Folder
from loredb_client import Client

DAMAGES = {
    "changed": lambda chunk: chunk[::-1],
    "cut short": lambda chunk: b"",
    "longer": lambda chunk: chunk + b"more",
}


@pytest.fixture(autouse=True)
def umask_restored():
    os.umask(before := os.umask(0))
    yield
    os.umask(before)


def test_a_file_that_arrives_damaged_leaves_no_backup(launch, tmp_path):
    port = launch().port
    home = tmp_path / "backups"
    to = home / "backup"
    for damage in DAMAGES.values():

        class Damaging(Client):
            def call(self, operation, damage=damage, **fields):
                reply = super().call(operation, **fields)
                if operation == "backup_read":
                    reply["content"] = b64encode(damage(b64decode(reply["content"])))
                return reply

        for download, place in ((download_files, Folder(to)), (download_tar, to)):
            with Damaging(port=port) as client, pytest.raises(StartupError, match="damaged"):
                download(client, place, [0])
            assert list(home.iterdir()) == []
