"""Jobs on the live web: whether a site is still there, and how well it will capture."""
