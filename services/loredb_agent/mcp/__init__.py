"""The MCP server, on stdio and on the gateway's HTTP port."""
