"""Benchmarks and evaluations. Each drives real server processes."""
