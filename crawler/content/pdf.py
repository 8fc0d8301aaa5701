"""The links and text of PDF files.

PDFium can crash or hang, so it runs in a short-lived process: this file, as a script.
"""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import IO, Any

MAX_SECONDS = 20
MAX_MEMORY = 1 << 30
_readers = threading.Semaphore(2)  # for the whole process, however many captures it runs


def references(file: IO[bytes], check_cancelled: Callable[[], None]) -> list[str] | None:
    """Return the addresses that a file links to, or None if it cannot be read."""
    return _run_reader(file, ["links"], check_cancelled) if _may_have_links(file) else []


def title_and_text(file: IO[bytes], max_characters: int) -> tuple[str, str]:
    """Return its title and about so many characters of its text. Both are empty if it cannot be read."""
    title, text = _run_reader(file, ["text", str(max_characters)], lambda: None) or ("", "")
    return title, text


def _may_have_links(file: IO[bytes]) -> bool:
    """Return whether it could have one. A link is either in plain sight or in a compressed stream of objects."""
    file.seek(0)
    window = b""
    while block := file.read(1 << 20):
        window = window[-8:] + block
        if b"/URI" in window or b"/ObjStm" in window:
            return True
    return False


def _run_reader(file: IO[bytes], arguments: list[str], check_cancelled: Callable[[], None]) -> Any:
    """Return the answer of the script, or None if it fails or runs out of time."""
    while not _readers.acquire(timeout=1):
        check_cancelled()
    try:
        return _ask_reader(file, arguments, check_cancelled)
    finally:
        _readers.release()


def _ask_reader(file: IO[bytes], arguments: list[str], check_cancelled: Callable[[], None]) -> Any:
    file.fileno()  # moves a spooled file to disk
    file.flush()
    deadline = time.monotonic() + MAX_SECONDS
    command = [sys.executable, "-P", __file__, *arguments]
    with subprocess.Popen(command, stdin=file, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as reader:
        try:
            while (left := deadline - time.monotonic()) > 0:
                try:
                    output = reader.communicate(timeout=min(left, 1))[0]
                    return json.loads(output) if reader.returncode == 0 else None
                except subprocess.TimeoutExpired:
                    check_cancelled()
            return None
        finally:
            reader.kill()


def _read_links(file: IO[bytes]) -> Iterator[str]:
    import ctypes

    import pypdfium2
    from pypdfium2 import raw

    document = pypdfium2.PdfDocument(file)
    address = ctypes.create_string_buffer(8000)
    for page in document:
        position, link = ctypes.c_int(0), raw.FPDF_LINK()
        while raw.FPDFLink_Enumerate(page, ctypes.byref(position), ctypes.byref(link)):
            if 1 < raw.FPDFAction_GetURIPath(document, raw.FPDFLink_GetAction(link), address, 8000) <= 8000:
                yield address.value.decode("utf-8", "replace")
        page.close()


def _read_text(file: IO[bytes], max_characters: int) -> tuple[str, str]:
    import pypdfium2

    os.nice(10)  # indexing can wait, and a capture cannot
    deadline = time.monotonic() + MAX_SECONDS * 0.75  # so that a long file gives its first pages
    document = pypdfium2.PdfDocument(file)
    texts = []
    for page in document:
        texts.append(page.get_textpage().get_text_bounded())
        page.close()
        max_characters -= len(texts[-1])
        if max_characters <= 0 or time.monotonic() > deadline:
            break
    return document.get_metadata_value("Title"), " ".join(texts)


if __name__ == "__main__":
    import resource

    resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS))  # holds even if its parent is killed
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    if sys.argv[1] == "text":
        print(json.dumps(_read_text(sys.stdin.buffer, int(sys.argv[2]))))
    else:
        print(json.dumps(list(dict.fromkeys(_read_links(sys.stdin.buffer)))))
