"""Answering queries from the indexes."""
