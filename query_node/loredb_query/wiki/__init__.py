"""The wiki: notes filed by area, imported documents, and what a model has written of each area."""
