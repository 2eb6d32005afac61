"""Checking, calibrating and rehearsing with a physical Khepera."""
