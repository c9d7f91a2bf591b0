"""Standing in front of a tool: bindings, the guard and its ledgers."""
