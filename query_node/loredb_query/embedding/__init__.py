"""The vectors that the server makes, for `recall`."""
