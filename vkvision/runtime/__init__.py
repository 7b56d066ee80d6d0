"""Device memory, images in it, and the recording and submission of work."""
