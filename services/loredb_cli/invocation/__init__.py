"""What a command is called with: its options, and its session with a server."""
