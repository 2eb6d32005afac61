"""Scores a policy: the Khepera simulator and its mazes. It knows nothing of evolution."""
