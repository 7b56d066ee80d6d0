"""Edges, corners and optical flow."""
