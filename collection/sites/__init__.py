"""Sites and producers: their states, seeds, contacts, edits and merges."""
