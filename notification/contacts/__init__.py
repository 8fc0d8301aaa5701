"""Choosing and finding the addresses to write to."""
