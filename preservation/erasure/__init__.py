"""Removing named content for good."""
