"""Sending records out to a spreadsheet, and taking their changes back."""
