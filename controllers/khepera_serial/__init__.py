"""The controller for a physical Khepera. It needs Python 3.8 and pyserial, and nothing else."""
