"""Reading the bodies of responses."""
