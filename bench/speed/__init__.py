"""The load-test harness, and the suite that checks the speed targets with it."""
