"""A collection's own producer types, fields and vocabularies."""
