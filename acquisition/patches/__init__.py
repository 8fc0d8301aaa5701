"""Adding missing URLs to a finished capture."""
