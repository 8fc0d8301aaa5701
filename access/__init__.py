"""Who may see what, and replay."""
