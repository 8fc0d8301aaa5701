"""A site with something of everything, and ways to look into its packages."""

import gzip
import io
import json
import zipfile

from django.core.management import call_command
from django.utils import timezone
from PIL import Image
from warcio import ArchiveIterator

from acquisition.models import Crawl
from tests.testweb.casebook import GIF, css, page
from tests.testweb.wire import Reply


def picture(kind, size=(40, 30), **options):
    out = io.BytesIO()
    Image.effect_noise(size, 50).convert("RGB").save(out, kind, **options)
    return out.getvalue()


def varied_site():
    head = "<!doctype html><html lang=de><link rel=stylesheet href=/site.css>"
    return {
        "/": page(
            f"{head}<title>Front &amp; &lt;centre></title><meta name=description content='A test site.'>\r\n"
            "<img src=photo.jpg><img src=gone.gif><a href=old>News</a><a href=paper.pdf>Paper</a>"
            "<a href='http://127.0.0.2:9/'>Elsewhere</a>"
        ),
        "/old": Reply(status="301 Moved Permanently", headers={"Location": "/news"}),
        "/news": Reply(
            f"{head}<title>Wählen</title><a href=/>Home</a><a href=/secret>More</a>".encode("cp1252"),
            "text/html; charset=iso-8859-1",
            headers={"Last-Modified": "Sun, 26 Jan 2003 04:05:37 GMT", "Server": "Example/1.3"},
        ),
        "/secret": page(f"{head}<title>Quagga</title><a href=/deep>Deeper</a>"),
        "/deep": page("<title>Deep</title>"),
        "/site.css": css("body { background: url(a.gif) }"),
        "/a.gif": Reply(GIF, "image/gif"),
        "/photo.jpg": Reply(picture("JPEG", dpi=(300, 300)), "image/jpeg"),
        "/paper.pdf": Reply(b"a paper", "application/x-paper"),
    }


def exported(kind, out, collection="vote", **options):
    call_command("export", kind, collection=collection, out=out, stdout=io.StringIO(), **options)
    return out


def all_text(path):
    """Everything in a package, unzipped."""
    if path.is_dir():
        contents = [each.read_bytes() for each in path.rglob("*") if each.is_file()]
    else:
        with zipfile.ZipFile(path) as package:
            contents = [package.read(name) for name in package.namelist()]
    return b"".join(gzip.decompress(each) if each.startswith(b"\x1f\x8b") else each for each in contents)


def indexed_records(path):
    """Each line of a WACZ's index, found as a reader would find it, with the type and payload of its record."""
    with zipfile.ZipFile(path) as package:
        blocks = [json.loads(line.split(b" ", 2)[2]) for line in package.read("indexes/index.idx").splitlines()[1:]]
        index = package.read("indexes/index.cdx.gz")
        lines = b"".join(gzip.decompress(index[b["offset"] : b["offset"] + b["length"]]) for b in blocks).splitlines()
        assert lines == sorted(lines)
        for line in lines:
            key, _stamp, fields = line.decode().split(" ", 2)
            fields = json.loads(fields) | {"urlkey": key}
            name = f"archive/{fields['filename']}"
            assert package.getinfo(name).compress_type == zipfile.ZIP_STORED
            stored = package.read(name)[int(fields["offset"]) :][: int(fields["length"])]
            record = next(ArchiveIterator(io.BytesIO(stored), check_digests="raise"))
            assert record.rec_headers["WARC-Target-URI"] == fields["url"]
            yield fields, record.rec_type, record.content_stream().read()


def in_a_crawl(capture):
    """As if a bucket's crawl had made it, just now."""
    request = capture.site.crawl_requests.first()
    crawl = Crawl.objects.create(bucket=request.bucket, number=99, started_at=timezone.now())
    crawl.entries.create(request=request, capture=capture)
    return crawl
