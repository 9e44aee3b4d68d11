"""What curation does to recall, and what it costs. docs/curation.md has the figures."""
