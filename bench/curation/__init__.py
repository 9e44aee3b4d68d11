"""How well curation judges, and what it costs. docs/curation.md has the figures."""
