"""Seed lists: reading a file into rows, rows into proposals, and proposals into a collection."""
