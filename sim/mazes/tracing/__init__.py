"""Finding the line in a picture of a floor."""
