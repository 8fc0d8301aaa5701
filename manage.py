#!/usr/bin/env python3
"""`python manage.py X` is the same as `gleanery X`."""

from archive_site.cli import main

if __name__ == "__main__":
    main()
