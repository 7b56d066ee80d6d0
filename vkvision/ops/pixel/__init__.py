"""Per-pixel operators."""
