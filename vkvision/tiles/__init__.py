"""Running a plan a part at a time, for images that are too large for the device or for a memory limit."""
