"""Code that runs a policy. It needs only the standard library of Python 3.8."""
