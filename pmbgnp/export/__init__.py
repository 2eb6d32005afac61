"""Decision graphs as state machines, and those as Python and C."""
