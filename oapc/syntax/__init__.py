"""The grammars' parsers."""
