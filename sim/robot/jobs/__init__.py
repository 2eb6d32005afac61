"""What a robot is paid for: where its trials start, what a step earns, and when they end."""
