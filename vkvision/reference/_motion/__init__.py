"""Models of dense flow and of stereo."""
