"""Signing in to a site, staying signed in, and keeping its secrets out of everything that a capture writes."""
