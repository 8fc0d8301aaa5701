from tests.archive_site.reporting import clock  # noqa: F401
