"""The checks of `gleanery doctor`. They change nothing, and ask only the servers that the settings name."""
