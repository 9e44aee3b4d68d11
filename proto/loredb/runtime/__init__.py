"""What a process needs from its machine: tasks, workers, files and addresses."""
