"""The Python interface. Its names are exported by `pmbgnp` itself."""
