"""The project: settings, root URLs, the Celery app, middleware and the `gleanery` command."""
