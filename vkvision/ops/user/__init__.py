"""Operators made from users' GLSL."""
