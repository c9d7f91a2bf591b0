"""Signed decisions: Ed25519 over the RFC 8785 form of an OAP decision."""
