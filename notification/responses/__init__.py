"""Owners' answers, and where each site stands."""
