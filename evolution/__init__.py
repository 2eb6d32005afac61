"""Finds a policy: graphs, algorithms, tasks and runs."""
