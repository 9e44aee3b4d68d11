"""Sealing all of the data again, with the first key of the key file."""

from loredb_storage.disk.migration import Migration


class Rotation(Migration):
    """A migration that keeps the format. Its codec opens what any of the file's keys sealed."""

    def rotate(self) -> None:
        version = self._directory.read_label()[0]
        self._plan.write_label(version, self._codec.fingerprint)
        self.finish()
