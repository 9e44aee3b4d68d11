"""Playing sessions through the real hook and a real server, and recording what happens."""
