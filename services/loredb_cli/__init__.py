"""The `loredb` command."""
