"""From an imported file to the WARC and ARC files that it is, or holds."""

import errno
import io
import re
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from acquisition.imports.copies import ArchivePart, ZstdCopier, discard
from acquisition.imports.intake import safe_name, write
from acquisition.imports.names import is_archive_name, is_package_name
from acquisition.imports.page_lists import write_page_texts
from core.text import printable
from crawler.warc.checksums import BLOCK, checksums_of
from crawler.warc.limits import MAX_GROWTH, Allowance, GrowthError, TooManyLinesError
from crawler.warc.zstd import Break, is_zstd

MAX_MEMBERS = 10_000  # in one package; and in all of an import's together, or one for each BYTES_PER_MEMBER of it
BYTES_PER_MEMBER = 5000
MAX_ARCHIVES = 500  # WARC and WACZ files in one import, or one for each BYTES_PER_ARCHIVE of it
BYTES_PER_ARCHIVE = 400  # the least that one takes in a package that is not packed again
MAX_DEPTH = 4  # of packages in packages
MAX_LIST_BYTES = 500 * MAX_MEMBERS  # of a package's list of its members, which Python reads whole
MAX_NAMED = 20

_BROKEN_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)


@contextmanager
def refusing_growth() -> Iterator[None]:
    """Turn a GrowthError into a ValidationError."""
    try:
        yield
    except TooManyLinesError:
        raise ValidationError(_("It unpacks to far more lines of headers than an archive of its size has.")) from None
    except GrowthError:
        raise ValidationError(_("It unpacks to more than %(most)d times its size.") % {"most": MAX_GROWTH}) from None


class Unpacker:
    """Unpacks one imported file into a folder. The limits for its size hold for all that it contains together."""

    def __init__(self, whole: ArchivePart, folder: Path, heartbeat: Callable[[], None]) -> None:
        self._whole = whole
        self._folders = (folder / str(number) for number in count())
        self._heartbeat = heartbeat
        self._allowance = Allowance(whole.size)
        self._members_left = max(MAX_MEMBERS, whole.size // BYTES_PER_MEMBER)
        self._archives_left = max(MAX_ARCHIVES, whole.size // BYTES_PER_ARCHIVE)
        self._zstd = ZstdCopier(whole.size, heartbeat)
        self._problems: list[str] = []
        self._problem_count = 0

    def parts(self) -> Iterator[ArchivePart]:
        """Yield the file itself or what it holds, with copies for .zst files. Raises ValidationError, GrowthError."""
        start = _start_of(self._whole.path)
        if not start.startswith(b"PK"):
            yield self._copy(self._whole) if is_zstd(start) else self._whole
            return
        try:
            yield from self._package(self._whole.path, [])
        except _BROKEN_ZIP as error:
            raise ValidationError(_("The WACZ package cannot be unpacked (%(cause)s).") % {"cause": error}) from None

    def problems(self) -> list[str]:
        more = self._problem_count - len(self._problems)
        rest = [ngettext("There is %d more fault.", "There are %d more faults.", more) % more] if more else []
        return self._problems + rest

    def _package(self, path: Path, within: list[str]) -> Iterator[ArchivePart]:
        """Yield a package's parts. `within` has the members that lead to it from the outermost."""
        if len(within) >= MAX_DEPTH:
            raise ValidationError(_("It has packages inside packages more than %d deep.") % MAX_DEPTH)
        with _ShortReads(io.FileIO(path)) as file, zipfile.ZipFile(file) as package:
            archives = self._archives_in(package)
            if not archives and not within:
                raise ValidationError(_("The package holds no WARC file, so it is not a WACZ."))
            is_wacz = any(name == "datapackage.json" or name.startswith("archive/") for name in package.namelist())
            name = ("/".join(within) or path.name) if is_wacz else ""
            for member in archives:
                self._heartbeat()
                try:
                    if is_package_name(member.filename):
                        yield from self._inner_package(package, member, within)
                    else:
                        yield self._archive(package, member, name)
                except _BROKEN_ZIP as error:
                    details = {"name": printable("/".join([*within, member.filename]))[-200:], "cause": error}
                    self._report(_("“%(name)s” cannot be unpacked (%(cause)s), and is left out.") % details)
            if is_wacz:
                yield from self._page_texts(package, name)

    def _page_texts(self, package: zipfile.ZipFile, package_name: str) -> Iterator[ArchivePart]:
        try:
            path = write_page_texts(package, next(self._folders), self._allowance)
        except _BROKEN_ZIP as error:
            self._report(
                _("The list of pages cannot be unpacked (%(cause)s), so its texts are left out.") % {"cause": error}
            )
            return
        if path:
            with path.open("rb") as file:
                yield ArchivePart(path, *checksums_of(file), package_name)

    def _inner_package(
        self, package: zipfile.ZipFile, member: zipfile.ZipInfo, within: list[str]
    ) -> Iterator[ArchivePart]:
        path = self._new_folder() / "package"
        try:
            with package.open(member) as content, path.open("xb") as target:
                shutil.copyfileobj(content, target, BLOCK)
            yield from self._package(path, [*within, member.filename])
        finally:
            shutil.rmtree(path.parent, ignore_errors=True)

    def _archive(self, package: zipfile.ZipFile, member: zipfile.ZipInfo, package_name: str) -> ArchivePart:
        path = self._new_folder() / safe_name(member.filename)
        with package.open(member) as content:
            part = ArchivePart(path, *write(content, path), package_name)
        if not is_zstd(_start_of(path)):
            return part
        copy = self._copy(part)
        discard(part)
        return copy

    def _copy(self, part: ArchivePart) -> ArchivePart:
        def report(fault: Break) -> None:
            text = _("%(file)s cannot be unpacked at byte %(offset)s (%(cause)s), so some of it is left out.")
            self._report(text % {"file": part.path.name, "offset": f"{fault.offset:,}", "cause": fault.cause})

        return self._zstd.copy(part, self._new_folder(), report)

    def _archives_in(self, package: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
        members = package.infolist()
        archives = [member for member in members if is_archive_name(member.filename)]
        if len(members) > MAX_MEMBERS:
            raise _too_many()
        self._members_left -= len(members)
        self._archives_left -= len(archives)
        if self._members_left < 0 or self._archives_left < 0:
            raise ValidationError(_("It holds far more files than a package of its size has."))
        for member in members:
            is_link = member.external_attr >> 28 == 0o12
            if is_link or re.search(r"^[/\\]|^[A-Za-z]:|(^|[/\\])\.\.($|[/\\])", member.filename):
                name = ascii(member.filename)[1:-1]
                raise ValidationError(_("The package's member “%(name)s” leads outside it.") % {"name": name})
        if any(member.flag_bits & 1 for member in archives):
            raise ValidationError(_("The package has a password. Unpack it, and import its WARC files."))
        # Python unpacks the other methods whole, in memory.
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in archives):
            message = _("The package is compressed in an unusual way. Unpack it, and import its WARC files.")
            raise ValidationError(message)
        self._allowance.take_bytes(sum(member.file_size for member in archives))
        return archives

    def _new_folder(self) -> Path:
        folder = next(self._folders)
        folder.mkdir(parents=True)
        return folder

    def _report(self, problem: str) -> None:
        self._problem_count += 1
        if len(self._problems) < MAX_NAMED:
            self._problems.append(problem)


class _ShortReads(io.BufferedReader):
    """A package's file. It refuses an endless list of members, before Python has made an object of each."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > MAX_LIST_BYTES:
            raise _too_many()
        return super().read(size)

    def seek(self, offset: int, whence: int = 0, /) -> int:
        try:
            return super().seek(offset, whence)
        except (OSError, ValueError, OverflowError) as error:
            if whence or getattr(error, "errno", errno.EINVAL) != errno.EINVAL:
                raise
            raise zipfile.BadZipFile("its list of files is damaged") from None  # and trying again would not help


def _too_many() -> ValidationError:
    return ValidationError(_("The package has more than %(most)s files.") % {"most": f"{MAX_MEMBERS:,}"})


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)
