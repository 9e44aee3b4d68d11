"""Writing memories out: JSON Lines, Markdown, CSV, SQLite and the wiki."""
