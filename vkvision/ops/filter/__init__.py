"""Linear filters and gradients."""
