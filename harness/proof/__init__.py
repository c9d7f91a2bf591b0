"""Proofs that a policy keeps a level's intent, and refutations that the bank has run."""
