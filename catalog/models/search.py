"""What searches read."""
