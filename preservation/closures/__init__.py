"""Keeping closed, after a restore, what was closed since the backup."""
