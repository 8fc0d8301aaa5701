"""Wiring: settings, root URLs, the Celery app, the `gleanery` command, and what spans apps."""
