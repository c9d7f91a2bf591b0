"""Binding a passport to a pack, and the two ways to run the result."""
