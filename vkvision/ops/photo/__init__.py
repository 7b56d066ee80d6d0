"""Denoising and local contrast."""
