"""JSON requests and replies, for NDJSON and HTTP. Nothing here touches a socket."""
