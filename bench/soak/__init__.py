"""Whether the processes stay level and free of errors. docs/benchmarks.md has the figures."""
