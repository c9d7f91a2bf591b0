"""The benchmark: a simulated bank, agents, the corpus, statistics and reports."""
