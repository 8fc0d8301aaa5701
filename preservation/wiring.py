"""What archive_site reads before Django starts, so names only."""

SWEEPS = {
    "preservation.tasks.look_after_stores": 60,
    "preservation.packages.tasks.build_packages": 60,
    "preservation.packages.tasks.map_structures": 60,
    "preservation.packages.tasks.tidy_packages": 900,
}
ENUM_NAMES = {
    "CopyState": "preservation.models.Copy.State",
    "FileEventKind": "preservation.models.FileEvent.Kind",
    "PackageFormat": "preservation.models.packages.Package.Format",
    "PackageState": "preservation.models.packages.Package.State",
    "StoredFileKind": "preservation.models.StoredFile.Kind",
}
