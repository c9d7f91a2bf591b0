"""The benchmark: cases, the agents that answer them, and the grid of evaluations."""
