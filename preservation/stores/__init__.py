"""Keeping every file whole, in every store."""
