"""Decision graphs as state machines: the one form that is printed, drawn and exported."""
