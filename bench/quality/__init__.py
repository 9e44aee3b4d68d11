"""How well `recall` answers, through a real server. docs/recall.md has the figures."""
