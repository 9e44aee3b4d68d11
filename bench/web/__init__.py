"""How quickly the web page draws. docs/web.md has the figures."""
