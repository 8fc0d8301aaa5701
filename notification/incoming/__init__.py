"""Incoming mail: fetching it, telling its kinds apart, and acting on it."""
