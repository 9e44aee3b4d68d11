"""The server's end of an import: sending items, retiring what is gone, and the account."""
