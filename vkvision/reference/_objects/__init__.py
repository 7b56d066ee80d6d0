"""The models of the operators on objects."""
