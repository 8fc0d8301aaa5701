"""The index itself. Import all but `triggers` where they are used: numpy is slow to load."""
