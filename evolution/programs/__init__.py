"""The graphs and trees that algorithms search, as arrays."""
