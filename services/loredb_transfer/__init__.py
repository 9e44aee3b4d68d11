"""Moving memories in and out: importing, exporting and copying."""
