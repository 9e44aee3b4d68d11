"""What runs beside a coding agent: its hooks, its MCP tools, and setting both up."""
