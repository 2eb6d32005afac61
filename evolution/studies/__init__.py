"""Many runs from one file: planning, executing and storing them."""
