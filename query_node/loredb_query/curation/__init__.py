"""Keeping a namespace true and small.

curator.py starts the cycles, steps.py says what one does, and cycle.py is its way to storage.
"""
