"""Histograms, sums and extremes."""
