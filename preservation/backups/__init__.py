"""Copies of a whole embedded archive."""
