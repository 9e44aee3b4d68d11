"""The speed of the server. docs/benchmarks.md has the figures."""
