"""What a server tells its operator: its banner, its log, its metrics and its probes."""
