"""`gleanery demo`: a small archive of an election that never was."""
