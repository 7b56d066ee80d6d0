"""Other vendors' compilers, without their hardware. See docs/install.md."""
