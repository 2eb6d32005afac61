"""Webots world files: reading users' own, and writing mazes as worlds."""
