"""The `loredb` command with one fault planted, which FAULT names."""

import os

from loredb.model import limits
from loredb_cli.main import main
from loredb_storage.ledger import sync_records
from loredb_storage.sync import crossings, linking

match os.environ["FAULT"]:
    case "Lost":  # of two texts that cross, the later simply wins
        crossings.keep_apart = lambda *arguments, **keywords: 0
    case "CameBack":  # an erasure is passed on as a deletion
        sync_records.note_erasure = lambda transaction, version: None
    case "Diverged":  # edges stay where they were made
        linking._join_edge = lambda *arguments: None
    case "Newer":  # no fault, but a later release
        limits.SYNC_PROTOCOL += 1

main()
