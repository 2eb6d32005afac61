"""The probabilistic models, and the compiled rules by which they learn."""
