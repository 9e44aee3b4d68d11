"""The .proto files that only the roles use, between themselves, and their stubs."""
