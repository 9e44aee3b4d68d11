"""`loredb loadtest`. The speed benchmarks use its drivers, pacing, percentiles and plot too."""
