"""The gRPC links between roles that run apart, and between a primary and its replicas."""
