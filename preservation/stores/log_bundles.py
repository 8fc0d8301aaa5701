"""A capture's log and reports. Pages read them from its folder; the stores keep them, zipped, beside its WARC files."""

import shutil
import zipfile
from pathlib import Path, PurePosixPath
from typing import IO

from django.conf import settings

from acquisition.models import WarcFile
from crawler import log, outcome
from crawler.traps import report
from preservation.stores.folders import written_whole

FOLDER = "logs"
# These hold addresses and numbers but no archived content, so an erasure need not rewrite the zip.
_NAMES = (log.FILE_NAME, "-report.txt", outcome.FILE_NAME, report.FILE_NAME)


def zip_logs(warc: WarcFile) -> Path | None:
    """Zip the log and reports in this file's folder, if there are any, and return the path."""
    folder = (settings.CAPTURES_DIR / warc.name).parent
    logs = sorted(path for path in folder.glob("*") if path.name.removesuffix(".gz").endswith(_NAMES))
    if not logs:
        return None
    path = settings.CAPTURES_DIR / FOLDER / PurePosixPath(warc.name).parent / f"logs-{warc.pk}.zip"
    with written_whole(path) as file, zipfile.ZipFile(file, "w", strict_timestamps=False) as package:
        for entry in logs:
            package.write(entry, entry.name, zipfile.ZIP_STORED if entry.suffix == ".gz" else zipfile.ZIP_DEFLATED)
    return path


def lacks_log(zip_name: str) -> bool:
    return not any(_folder_of(zip_name).glob(f"*{log.FILE_NAME}*"))


def put_back(zip_name: str, content: IO[bytes]) -> int:
    """Restore the files that the capture's folder has lost, and return their number."""
    folder = _folder_of(zip_name)
    with zipfile.ZipFile(content) as package:
        lost = [name for name in package.namelist() if not (folder / name).exists()]
        for name in lost:
            with package.open(name) as entry, written_whole(folder / name) as file:
                shutil.copyfileobj(entry, file)
    return len(lost)


def _folder_of(zip_name: str) -> Path:
    return settings.CAPTURES_DIR / PurePosixPath(zip_name).parent.relative_to(FOLDER)
