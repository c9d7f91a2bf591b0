"""Statistics over outcome rows."""
