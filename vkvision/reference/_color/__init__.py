"""Models of the operators on colours."""
