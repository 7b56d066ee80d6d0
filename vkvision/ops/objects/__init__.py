"""From masks to labels, and from labels to tables."""
