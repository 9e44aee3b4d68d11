"""In-memory indexes. All are derived from the ledger and can be rebuilt from it."""
