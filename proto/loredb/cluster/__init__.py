"""What storage and query nodes keep in etcd, and how they reach it."""
