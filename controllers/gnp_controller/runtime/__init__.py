"""Policies, robot profiles and the reward. Imports are relative, so the folder can be copied."""
