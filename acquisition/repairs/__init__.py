"""Repair while you browse: a patch that a reviewer's pages fill, and that the site remembers."""
