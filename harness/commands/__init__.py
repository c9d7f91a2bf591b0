"""The commands that need the harness."""
