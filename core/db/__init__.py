"""Database helpers, and all that writes SQL by hand for every app."""
