"""Datasets of a collection or a search, and the picture of its links."""
