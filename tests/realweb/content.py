"""The text, pictures, films and pages that sites are made of."""

import random
import struct
import subprocess
import zlib
from collections.abc import Callable
from pathlib import Path

from tests.realweb.programs import run
from tests.realweb.site import CDN

PAGES = Path(__file__).with_name("pages")
WORDS = (
    *("budget", "school", "harbor", "river", "tax", "clinic", "road", "vote"),
    *("farm", "library", "transit", "housing", "water", "energy", "park", "court"),
)

Files = dict[str, str | bytes]
Maker = Callable[[Path, str], None]


def prose(seed: int, words: int = 60) -> str:
    chance = random.Random(seed)
    return " ".join(chance.choice(WORDS) for _ in range(words)).capitalize() + "."


def png(seed: int, width: int = 64, height: int = 64) -> bytes:
    """Return a picture of one colour."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = (b"\0" + random.Random(seed).randbytes(3) * width) * height
    head = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", head) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def film(folder: Path, *output: str, seconds: int = 90) -> None:
    """Make a test card with a tone. `output` holds ffmpeg's options for the file or stream."""
    folder.mkdir(parents=True, exist_ok=True)
    picture = ("-f", "lavfi", "-i", f"testsrc=d={seconds}:s=160x90:r=5")
    sound = ("-f", "lavfi", "-i", f"sine=d={seconds}")
    video = ("-c:v", "libx264", "-pix_fmt", "yuv420p", "-g", "10", "-sc_threshold", "0")
    audio = ("-c:a", "aac", "-b:a", "24k")
    run("ffmpeg", "-y", *picture, *sound, *video, *audio, *output, cwd=folder)


def source(name: str) -> str:
    """Return a file of pages/, with {CDN} and {TEXT} filled in."""
    return (PAGES / name).read_text().rstrip("\n").replace("{CDN}", CDN).replace("{TEXT}", prose(1))


def sources(name: str) -> Files:
    """Return the files in a folder of pages/, by their paths in it."""
    paths = [path.relative_to(PAGES / name) for path in (PAGES / name).rglob("*") if path.is_file()]
    return {str(path): source(f"{name}/{path}") for path in paths}


def page(body: str, *parts: str) -> str:
    """Return a page with ordinary text, so that it is no empty shell. `parts` are scripts and styles on the CDN."""
    tags = "".join(_tag(f"{CDN}/{part}") for part in parts)
    head = f"<!doctype html><meta charset=utf-8><title>River Trust</title>{tags}"
    return f"{head}<h1>River Trust</h1><p>{prose(1)}</p>{body}<p>{prose(2)}"


def _tag(url: str) -> str:
    return f'<link rel=stylesheet href="{url}">' if url.endswith(".css") else f'<script src="{url}"></script>'


def write(folder: Path, files: Files) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def one_page(body: str, *parts: str, files: Files | None = None) -> Maker:
    """Return the maker of a site with one `page`."""
    return lambda folder, url: write(folder, {"index.html": page(body, *parts)} | (files or {}))


def from_sources(name: str, files: Files | None = None) -> Maker:
    """Return the maker of a site that is a folder of pages/ and these further files."""
    return lambda folder, url: write(folder, sources(name) | (files or {}))


def copy_application(installed: str, target: Path, *leaving_out: str) -> None:
    """Copy one of Debian's web applications, which are full of links, some of them dangling."""
    target.mkdir(parents=True, exist_ok=True)
    excluded = [f"--exclude={name}" for name in leaving_out]
    packed = subprocess.run(["tar", "-chC", installed, *excluded, "."], capture_output=True).stdout
    subprocess.run(["tar", "-xC", target], input=packed, check=True)


def npm_program(folder: Path, name: str) -> Path:
    """Return the path of a program from npm, given a site's folder in the cache."""
    return folder.parent / "node_modules/.bin" / name
