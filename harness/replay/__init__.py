"""Recorded runs: reading them, and putting their calls through the guard."""
