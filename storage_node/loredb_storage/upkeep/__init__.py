"""What a running node does between requests: background jobs, and the gauges it exports."""
