"""Who a node is to its shard, as its own disk has it."""

from pathlib import Path
from uuid import uuid4

from loredb.cluster.topology import Shard
from loredb_storage.disk.directory import Directory, write_durably

JOINED = "joined"


class Identity:
    """The id by which etcd knows a node, and the founding of the shard that it has served.

    The id stands for the data beside it, so it changes whenever that is lost or replaced.
    """

    def __init__(self, data_dir: Path, has_data: bool) -> None:
        directory = Directory(data_dir)
        self._id_path = directory.node_id
        self._founding_path = directory.founding
        words = _read(self._id_path).split() if has_data else []
        self.has_joined = JOINED in words  # it has seen its shard founded, so must not found it
        self._founding = _read(self._founding_path)
        if words:
            self.id = words[0]
        else:
            self.renew()

    def note_in_sync(self, shard: Shard) -> None:
        """Note that the data is a copy of this shard's, as it was last founded."""
        if shard.founding and shard.founding != self._founding:
            write_durably(self._founding_path, shard.founding.encode())
            self._founding = shard.founding

    def is_copy_of(self, shard: Shard) -> bool:
        """Say whether the data has served this shard alone since it was in sync with it.

        If so, any write that it has and the shard's leader lacks was never acknowledged.
        """
        return bool(shard.founding) and shard.founding == self._founding

    def renew(self) -> None:
        """Take a new id, which no shard lists as in sync."""
        self._founding_path.unlink(missing_ok=True)
        self._founding = ""
        self.id = uuid4().hex
        self._save()

    def join(self) -> None:
        """Note that the shard has been founded."""
        if not self.has_joined:
            self.has_joined = True
            self._save()

    def _save(self) -> None:
        line = f"{self.id} {JOINED}" if self.has_joined else self.id
        write_durably(self._id_path, f"{line}\n".encode())


def _read(path: Path) -> str:
    return path.read_text() if path.exists() else ""
