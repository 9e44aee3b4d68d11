"""`loredb`, with a bug planted: a leader trusts its lease for ever, and waits for no replica."""

from math import inf

from loredb_cli.main import main
from loredb_storage.cluster.presence import Presence
from loredb_storage.cluster.term import Term

Presence.is_valid = property(lambda self: bool(self.lease))
Term.replicated = lambda _: inf
Term.shortage = lambda _: ""
main()
