"""Asking for, controlling, explaining and deleting captures."""
