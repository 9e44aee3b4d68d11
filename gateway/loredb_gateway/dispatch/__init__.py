"""The path that every request takes inward, whichever port it came by."""
