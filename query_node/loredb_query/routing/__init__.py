"""Many storage nodes, shards or replicas, behind the interface of one."""
