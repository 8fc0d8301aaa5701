"""Seed lists. A file is read into sheets, sheets into tables, mapped rows into entries, and entries into a plan."""
