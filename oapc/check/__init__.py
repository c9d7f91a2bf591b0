"""From the language's syntax tree to the typed model, and the checks on it."""
