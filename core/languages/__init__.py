"""Readers' pages in other languages than English. docs/languages.md is the manual."""
