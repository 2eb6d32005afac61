"""Policies and runs as text and as pages."""
