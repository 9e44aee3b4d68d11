"""A backup as it is stored, in a folder or a bucket: whether it is whole, and which files are its.

Each shard's manifest is stored twice. It goes first, as `unfinished.json`, so that whatever follows
is known for ours even if the command is killed. It goes again as `manifest.json` once every file of
every shard is there. Removal takes the same steps backwards. So at no moment does a backup that
lacks a file pass for whole, and no file is ever removed that a manifest does not list.
"""

import io
import re
from dataclasses import dataclass

from loredb.model.errors import StartupError
from loredb.model.limits import MIB
from loredb.runtime import manifest
from loredb.runtime.manifest import Manifest
from loredb_cli.backups.places import Place

UNFINISHED = "unfinished.json"
MAX_MANIFEST_BYTES = 16 * MIB
SHARD_FOLDER = re.compile(r"shard-[0-9]+")


@dataclass(frozen=True)
class StoredShard:
    """One shard's part of a backup."""

    place: Place
    manifest: Manifest
    sizes: dict[str, int]  # of all that is in the place, ours or not

    @property
    def is_finished(self) -> bool:
        """Whether it has its manifest, and so once had every file."""
        return manifest.NAME in self.sizes

    def lacking(self) -> list[str]:
        """Name the files that are missing, or of the wrong size."""
        files = self.manifest.files
        return [name for name in files if self.sizes.get(name) != files[name]["size"]]


def stored_shards(place: Place) -> list[StoredShard]:
    """Read the backup in a place. The list is empty if what is there is not a backup."""
    if alone := stored_shard(place):
        return [alone]
    names = sorted(filter(SHARD_FOLDER.fullmatch, place.folders()))
    return [shard for name in names if (shard := stored_shard(place / name))]


def stored_shard(place: Place) -> StoredShard | None:
    """Read the backup of one shard that is directly in a place, if there is one."""
    sizes = place.sizes()
    name = manifest.NAME if manifest.NAME in sizes else UNFINISHED
    if name not in sizes:
        return None
    text = place.read(name, MAX_MANIFEST_BYTES).decode(errors="replace")
    try:
        listed = Manifest.parse(text, place)
    except StartupError:
        return None
    if not listed.files:  # a server has run on it, so it is now somebody's data
        return None
    return StoredShard(place, listed, sizes)


def is_whole(shards: list[StoredShard]) -> bool:
    """Say whether a backup was finished, and still has all of its files."""
    return bool(shards) and all(each.is_finished and not each.lacking() for each in shards)


def remove_backup(shards: list[StoredShard]) -> None:
    """Remove a backup's own files. If that is interrupted, the rest is still known for ours."""
    for shard in shards:
        if shard.is_finished:
            shard.place.write(UNFINISHED, io.BytesIO(shard.manifest.text().encode()))
            shard.place.remove([manifest.NAME])
    for shard in shards:
        present = [name for name in shard.manifest.files if name in shard.sizes]
        shard.place.remove([*present, UNFINISHED])
