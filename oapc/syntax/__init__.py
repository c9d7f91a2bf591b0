"""The grammars' parsers, and the formatter."""
