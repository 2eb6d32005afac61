"""The tasks of a wheeled robot."""
