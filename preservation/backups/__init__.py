"""Copies of a whole archive."""
