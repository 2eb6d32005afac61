"""Refining PMBGNP, the default for Gymnasium and for users' own tasks."""
