"""Copying one namespace's memories into another, as an export and an import would."""

from pathlib import Path
from tempfile import TemporaryDirectory

from loredb_agent.namespaces import claims
from loredb_transfer.exporting import histories, write_jsonl
from loredb_transfer.importing.importer import Importer
from loredb_transfer.importing.servers import import_export


def copy_memories(source: str, importer: Importer) -> None:
    """Import what the token can see of `source`, with its history and edges. Safe to repeat."""
    every = histories(importer.client, source, with_vectors=True)
    memories = (each for each in every if each[-1].get("collection") != claims.COLLECTION)
    with TemporaryDirectory() as folder:
        path = Path(folder, "memories.jsonl")
        with path.open("w", encoding="utf-8", newline="") as file:
            write_jsonl(memories, file)
        import_export(path, importer, importer.namespace, {})
    importer.flush()
