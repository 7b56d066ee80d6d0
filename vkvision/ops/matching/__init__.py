"""Finding one image in another."""
