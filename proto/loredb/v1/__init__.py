"""The public .proto files, from which clients are generated, and their stubs."""
