"""What another archive's lists say of a site: its description, whether it is private, and its seed type."""
