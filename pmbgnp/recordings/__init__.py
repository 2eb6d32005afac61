"""Single trials of a robot, step by step: from the simulator, or from a log."""
