"""Racing PMBGNP, with the operators that only it uses."""
