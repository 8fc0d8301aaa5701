"""What archive_site reads before Django starts, so names only."""

SWEEPS: dict[str, int] = {}
ENUM_NAMES: dict[str, str] = {}
