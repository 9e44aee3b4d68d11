"""One module for each timed section of docs/benchmarks.md, with a function `measure(lab)`."""
