from tests.dashboard.reporting import clock  # noqa: F401
