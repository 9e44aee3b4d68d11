"""Many storage nodes, behind the interface of one."""
