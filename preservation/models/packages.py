"""Packages that are built in the background."""
