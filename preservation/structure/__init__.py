"""A capture's pages, what each needs, and how they link."""
