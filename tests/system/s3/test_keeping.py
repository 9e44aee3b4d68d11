"""What counts as a backup, and what `--keep` removes: the same in a folder and in a bucket."""

import io
import os
from contextlib import suppress
from dataclasses import replace
from itertools import count

import pytest

from loredb.model.errors import StartupError
from loredb_cli.backups.dated import latest_whole, new_dated_name, remove_old_backups
from loredb_cli.backups.download import download_files
from loredb_cli.backups.sources import unpacked
from loredb_cli.backups.stored import is_whole, stored_shard, stored_shards
from loredb_client import Client
from loredb_storage.backup.verify import verify
from loredb_storage.disk.codec import Codec

JANUARY, FEBRUARY, MARCH = (f"backup-20200{month}01T000000Z" for month in (1, 2, 3))
# A server that is in no cluster gives its one database for any shard.
TWO_SHARDS = [0, 1]


@pytest.fixture
def client(source):
    umask = os.umask(0o077)
    with Client(port=source.port) as client:
        yield client
    os.umask(umask)


def cut_off(patch, kind, steps):
    """Let this many writes and removals through, and none after, as if the command were killed."""
    taken = count()
    write = kind.write
    remove = kind.remove

    def step():
        if next(taken) >= steps:
            raise StartupError("cut off")

    def write_if_alive(place, name, content):
        step()
        write(place, name, content)

    def remove_while_alive(place, names):
        for name in names:
            step()
            remove(place, [name])

    patch.setattr(kind, "write", write_if_alive)
    patch.setattr(kind, "remove", remove_while_alive)


def is_sound(place):
    try:
        with unpacked(place, None) as folder:
            return not verify(folder, Codec()).faults
    except StartupError:
        return False


def test_each_shard_has_a_folder_and_one_must_be_named(client, home):
    download_files(client, home, TWO_SHARDS)
    assert is_sound(home / "shard-0") and is_sound(home / "shard-1")
    with pytest.raises(StartupError, match=r"name one, as .*/shard-0"), unpacked(home, None):
        pass


def test_a_backup_that_is_cut_off_at_any_step_is_whole_or_does_not_count(client, home, monkeypatch):
    download_files(client, home / JANUARY, [0])
    good = home.sizes()
    for steps in count():
        with monkeypatch.context() as patch, suppress(StartupError):
            cut_off(patch, type(home), steps)
            download_files(client, home / FEBRUARY, TWO_SHARDS)
        if latest_whole(home) != home / JANUARY:
            break
        assert not is_sound(home / FEBRUARY / "shard-1")
        remove_old_backups(home, MARCH, keep=2)
        assert home.sizes() == good
    assert steps > 10
    assert is_sound(home / FEBRUARY / "shard-0") and is_sound(home / FEBRUARY / "shard-1")


def test_a_removal_that_is_cut_off_at_any_step_is_finished_later(client, home, monkeypatch):
    for steps in count(1):
        download_files(client, home / JANUARY, TWO_SHARDS)
        with monkeypatch.context() as patch, suppress(StartupError):
            cut_off(patch, type(home), steps)
            remove_old_backups(home, MARCH, keep=1)
        if not home.sizes():
            break
        assert is_whole(stored_shards(home / JANUARY)) == (steps == 1)
        remove_old_backups(home, MARCH, keep=1)
        assert home.sizes() == {}
    assert steps > 10


def test_only_our_own_files_are_removed(client, home):
    download_files(client, home / JANUARY, [0])
    download_files(client, home / "by-hand", [0])
    download_files(client, home / f"{JANUARY}-copy", [0])
    download_files(client, home / FEBRUARY, [0])
    served = replace(stored_shard(home / FEBRUARY).manifest, files={})
    theirs = {
        "notes.txt": b"beside the backups",
        f"{JANUARY}/notes.txt": b"inside one",
        f"{JANUARY}/loredb.db/999999.sst": b"named like one of ours",
        f"{FEBRUARY}/manifest.json": served.text().encode(),
        "backup-20190101T000000Z/manifest.json": b'{"made_by": "another tool \xff"}',
        "backup-20190101T000000Z/loredb.format": b"1",
        "backup-20180101T000000Z/dump.sql": b"select",
    }
    ours = {f"{JANUARY}/{name}" for name in (home / JANUARY).sizes()}
    for name, content in theirs.items():
        home.write(name, io.BytesIO(content))
    before = home.sizes()
    remove_old_backups(home, MARCH, keep=1)
    assert home.sizes().keys() == before.keys() - ours


def test_one_that_has_lost_a_file_takes_no_good_ones_place(client, home):
    for name in (JANUARY, FEBRUARY, MARCH):
        download_files(client, home / name, [0])
    (home / FEBRUARY).remove(["loredb.db/CURRENT"])
    remove_old_backups(home, MARCH, keep=2)
    assert {name.partition("/")[0] for name in home.sizes()} == {JANUARY, MARCH}


def test_the_new_one_stays_though_others_are_dated_later(client, home):
    for name in (JANUARY, MARCH):
        download_files(client, home / name, [0])
    remove_old_backups(home, JANUARY, keep=1)
    assert latest_whole(home) == home / JANUARY


def test_an_upload_that_may_be_under_way_is_left_alone(client, bucket, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(StartupError, match="cut off"):
        cut_off(patch, type(bucket), 3)
        download_files(client, bucket / new_dated_name(bucket), [0])
    remove_old_backups(bucket, MARCH, keep=1)
    assert len(bucket.sizes()) == 3


def test_a_file_that_the_store_has_lost_fails_the_backup(client, home, monkeypatch):
    write = type(home).write

    def losing(place, name, content):
        if name != "loredb.format":
            write(place, name, content)

    monkeypatch.setattr(type(home), "write", losing)
    with pytest.raises(StartupError, match="does not hold what was written"):
        download_files(client, home, [0])
    assert home.sizes() == {}
