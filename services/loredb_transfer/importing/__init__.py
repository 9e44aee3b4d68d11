"""Bringing in what a team already knows."""
