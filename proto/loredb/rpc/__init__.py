"""Calls between roles: the interfaces, the tables of RPCs, serving and telemetry."""
