"""Tensors as arrays: numpy's arithmetic, and moving pixels along axes."""
