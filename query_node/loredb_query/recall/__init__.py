"""From a question in plain words to the context for a prompt."""
