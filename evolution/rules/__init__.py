"""Class association rule mining (thesis 2.5)."""
