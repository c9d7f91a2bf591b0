"""The built-in levels and the local pack."""
