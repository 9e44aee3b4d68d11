"""What the benchmarks and the tests share: real servers, a coding agent's host, and a browser."""
