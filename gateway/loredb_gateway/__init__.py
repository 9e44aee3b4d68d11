"""The gateway: decides who may ask, and speaks NDJSON, gRPC and HTTP."""
