"""Whole jobs, done through real processes and a real browser."""
