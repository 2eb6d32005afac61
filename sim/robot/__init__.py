"""The simulator of a wheeled robot among walls."""
