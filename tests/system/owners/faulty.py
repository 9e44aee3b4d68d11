"""The `loredb` command with one fault planted, which FAULT names."""

import os

from loredb_cli.main import main
from loredb_storage.ledger import privacy, reach, revision

match os.environ["FAULT"]:
    case "Learned":  # a memory made private leaves its entities showing
        privacy._hide_entities = lambda transaction, private: None
    case "Changed":  # anyone may hide a memory
        revision.require_rights = lambda caller, old, new: None
    case "Destroyed":  # an erasure takes whatever it reaches
        reach.may_erase = lambda caller, memory: True

main()
