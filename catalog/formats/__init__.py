"""The forms in which records leave and enter the archive, beside our own MODS in catalog.formats.mods."""
