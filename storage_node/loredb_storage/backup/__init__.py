"""Copies of the data: making, checking and restoring them."""
