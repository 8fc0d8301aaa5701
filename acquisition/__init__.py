"""Captures: asking for them, running them in the workers, and the index of what they hold."""
