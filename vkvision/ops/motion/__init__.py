"""Dense correspondence between two images: flow and disparity."""
