"""Rendering pages in Chromium. Only `chromium` and `signs` are light enough for the plain crawler to import."""
