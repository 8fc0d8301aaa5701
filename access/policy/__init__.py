"""Who may see what. Start at `decision`."""
