"""The full text of archived pages and PDF files."""
