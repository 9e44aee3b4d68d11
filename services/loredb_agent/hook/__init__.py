"""`loredb hook`. It starts on every prompt, so it uses the standard library alone, sparingly."""
