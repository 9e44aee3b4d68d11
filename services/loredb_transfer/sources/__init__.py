"""What a path or a host stands for: choosing its files, and running their readers."""
