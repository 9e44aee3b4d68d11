"""Bytes on disk: the directory, RocksDB, and the layout of keys and values."""
