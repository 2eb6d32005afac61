"""A city grid with traffic lights (thesis 2.5.7)."""
