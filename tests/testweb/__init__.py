"""Test sites on loopback. Run a scorer as `python -m tests.testweb.hard_site`."""
