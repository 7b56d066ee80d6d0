"""Operators that write borders."""
