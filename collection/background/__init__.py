"""Imports and changes of many rows: done at once if short, and else by a worker, with progress."""
