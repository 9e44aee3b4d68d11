"""What requests cost at each stated limit, and how long a bystander waits meanwhile."""
