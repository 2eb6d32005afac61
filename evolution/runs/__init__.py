"""Settings, a search within a budget, and the folder that it leaves."""
