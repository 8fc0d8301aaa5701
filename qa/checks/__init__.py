"""Running the automatic checks on a capture. The rules themselves are in qa.rules."""
