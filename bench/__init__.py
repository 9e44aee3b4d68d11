"""Benchmarks and evaluations. README.md says what is where."""

from pathlib import Path

ROOT = Path(__file__).parents[1]  # of the repository
