"""Suggesting new sites, from captures and from exploring crawls."""
