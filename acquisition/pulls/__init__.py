"""Copying a collection's files from a WASAPI server, and importing them. Start at `runner`."""
