"""Resizing, warps and pyramids."""
