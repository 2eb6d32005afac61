"""State machines as Python and C."""
