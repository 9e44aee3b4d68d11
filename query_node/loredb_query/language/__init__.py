"""Work on text. All of it is pure, values in and values out, so it can run in a worker process."""
