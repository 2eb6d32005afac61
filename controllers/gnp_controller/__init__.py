"""The Webots controller, and the runtime that it shares with everything else."""
