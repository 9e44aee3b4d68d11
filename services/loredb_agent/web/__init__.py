"""What the gateway's web page needs from the agent's code."""
