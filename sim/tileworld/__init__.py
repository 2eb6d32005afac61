"""The Tileworld of thesis 5.4."""
