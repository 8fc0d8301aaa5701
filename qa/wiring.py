"""What archive_site reads before Django starts, so names only."""

SWEEPS: dict[str, int] = {
    "qa.tasks.check_captures": 30,
    "qa.tasks.find_unchecked_captures": 3600,
}
ENUM_NAMES: dict[str, str] = {}
