"""Importing another crawler's scope rules from a sheet."""
