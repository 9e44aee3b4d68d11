"""Tokens, and the one decision that guards every protocol."""
