"""Models of the operators that find one image in another."""
