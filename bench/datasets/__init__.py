"""The memories and questions that the benchmarks store and ask."""
