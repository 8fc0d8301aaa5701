import dashboard.audit.watched  # noqa: F401
