"""The query node: decides what is relevant. It keeps nothing that a restart would lose."""
