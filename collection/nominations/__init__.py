"""Proposing sites, and deciding on them."""
