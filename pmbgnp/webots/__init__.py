"""Exporting policies to Webots, and replaying them there."""
