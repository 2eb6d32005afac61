"""Wall following: its settings, its trials and the faults that they can have."""
