"""Drafting, editing, importing and publishing Web Archive Records."""
