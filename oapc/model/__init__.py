"""The typed, immutable model that every front end builds and every back end walks."""
