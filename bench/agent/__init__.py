"""The speed of the hook and of importing. docs/agents.md and docs/importing.md have the figures."""
