"""Rows of CSV, Excel and JSON files, and their cells as a memory's fields."""
