"""One-step remedies for findings."""
