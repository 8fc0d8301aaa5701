"""What archive_site reads before Django starts, so names only."""

SWEEPS = {
    "preservation.tasks.look_after_stores": 60,
}
ENUM_NAMES = {
    "CopyState": "preservation.models.Copy.State",
    "FileEventKind": "preservation.models.FileEvent.Kind",
    "StoredFileKind": "preservation.models.StoredFile.Kind",
}
