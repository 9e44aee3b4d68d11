"""A real cluster under faults and under load. docs/cluster.md has the figures."""
