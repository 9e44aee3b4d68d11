"""A shard's nodes choosing a leader through etcd, and losing no write when they do."""
