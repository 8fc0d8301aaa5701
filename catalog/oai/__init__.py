"""OAI-PMH 2.0, by which other catalogues harvest the public records."""
