"""The text of a PDF file. PDFium can crash or hang, so it runs in a short-lived process: this file, as a script."""

import json
import subprocess
import sys
import time
from typing import IO

MAX_SECONDS = 20
MAX_MEMORY = 1 << 30


def title_and_text(file: IO[bytes], most: int) -> tuple[str, str]:
    """About `most` characters at most, and nothing if the file cannot be read."""
    file.flush()
    command = [sys.executable, "-P", __file__, str(most)]
    try:
        reader = subprocess.run(command, stdin=file, capture_output=True, timeout=MAX_SECONDS, check=True)
    except subprocess.SubprocessError:
        return "", ""
    title, text = json.loads(reader.stdout)
    return title, text


def _read(file: IO[bytes], most: int) -> tuple[str, str]:
    import pypdfium2

    deadline = time.monotonic() + MAX_SECONDS * 0.75  # so that a long file gives its first pages
    document = pypdfium2.PdfDocument(file)
    texts = []
    for page in document:
        texts.append(page.get_textpage().get_text_bounded())
        page.close()
        most -= len(texts[-1])
        if most <= 0 or time.monotonic() > deadline:
            break
    return document.get_metadata_value("Title"), " ".join(texts)


if __name__ == "__main__":
    import os
    import resource

    os.nice(10)
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS))  # holds even if the worker is killed
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    print(json.dumps(_read(sys.stdin.buffer, int(sys.argv[1]))))
