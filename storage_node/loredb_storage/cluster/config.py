"""A node's place in a cluster."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FailoverConfig:
    """How a member takes part. Each field is described by the server flag of its name."""

    node_name: str = ""
    advertise: str = ""
    founder: str = ""
    min_replicas: int = 1
    lease_sec: int = 4
