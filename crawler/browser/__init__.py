"""Rendering pages in Chromium. The plain crawler imports nothing from here."""
