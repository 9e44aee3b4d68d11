"""What every server process needs: tasks, workers, files and telemetry."""
