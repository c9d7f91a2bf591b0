"""Tools for people who write policies: checking, lints, formatting and the language server."""
