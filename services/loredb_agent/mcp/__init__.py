"""The MCP server, on stdio and on the gateway's HTTP port.

A tool is a function in `tools.py`, `project.py`, `activity.py` or `toolkit.py`, and a line in the
table at that file's end. Its docstring and its parameters' descriptions are what the model reads.
"""
