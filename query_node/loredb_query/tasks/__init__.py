"""The tasks that models are given, and the server's own model as one that answers them."""
