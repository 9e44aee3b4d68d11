"""The mapping between JSON and the .proto messages, which is the same for every RPC."""
