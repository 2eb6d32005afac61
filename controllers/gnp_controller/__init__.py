"""The home of the policy runtime."""
