"""Replication and failover: one node following another, and a shard choosing its leader."""
