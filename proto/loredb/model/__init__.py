"""The vocabulary that every role shares: ids, limits, errors, access and memories."""
