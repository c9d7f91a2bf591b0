"""The grammars, the language's description, the schemas and the standard packs."""
