"""Reading users' files: text, JSON and YAML, with positions for diagnostics."""
