"""Where notes come from: capturing sessions, and distilling them."""
