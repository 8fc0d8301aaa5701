"""What changed on archived pages, and when."""
