"""From a session's turns to memories, with no LLM."""
