"""Small files that would cost minutes or gigabytes without our limits. The tests and a benchmark share them."""

import io
import random
import zipfile

import xlwt
from urllib3.response import zstd
from zlib_ng import zlib_ng

from tests.support.lists import ods, xlsx
from tests.support.warcs import NOON, response, warc

MB = 1_000_000
URL = "http://old.example/"
SENDER = b"From: Pat <pat@a.example>\nSubject: Re: notice\n"
MULTIPART = b'Content-Type: multipart/mixed; boundary="b"\n\n'
OPEN_QUOTE = b'; a="' + b";" * 100_000


def nested(depth, body):
    return b"".join(b"Content-Type: multipart/mixed; boundary=%d-\n\n--%d-\n" % (n, n) for n in range(depth)) + body


UNREAD_MAIL = {
    "long Content-Type": lambda: SENDER + b"Content-Type: multipart/mixed" + OPEN_QUOTE + b"\n\nNo.",
    "sender behind it": lambda: b"Content-Type: text/plain" + OPEN_QUOTE * 3 + b"\n" + SENDER + b"\nNo.",
    "folded header": lambda: SENDER + b'Content-Type: text/plain; a="' + b";\n " * 40_000 + b"\n\nNo.",
    "long header in a part": lambda: SENDER + MULTIPART + b"--b\nContent-Disposition: inline" + OPEN_QUOTE + b"\n\nNo.",
    "in a returned message": lambda: SENDER + b"Content-Type: message/rfc822\n\nContent-Type: multipart/a" + OPEN_QUOTE,
    "endless headers": lambda: SENDER + b"A: b\n" * 100_000 + b"\nNo.",
    "parts without headers": lambda: SENDER + MULTIPART + b"--b\n\n" * 100_000,
    "endless report": lambda: SENDER + b"Content-Type: message/delivery-status\n\n" + b"a:\n\n" * 100_000,
    "deep and long": lambda: SENDER + nested(45, b"\n" * 500_000),
    "endless lines": lambda: SENDER + b"\n" * 2 * MB,
    "malformed parameter": lambda: SENDER + b"Content-Disposition: inline; filename*=a; filename*0=b\n\nNo.",
}
_DAEMON = b"From: MAILER-DAEMON@a.example\nSubject: Undeliverable\n"
_REPORT = b"Content-Type: message/global-delivery-status\n\nA: b\n\n"
READ_MAIL = {
    "slow charset": lambda: (
        SENDER + b"Content-Type: text/plain; charset=punycode\n\n" + b"a" * 400_000 + b"-" + b"b" * MB
    ),
    "long header in a report": lambda: SENDER + _REPORT + b"Content-Type: multipart/mixed" + OPEN_QUOTE,
    "long lines in a bounce": lambda: (
        _DAEMON + b"\n" + b"\n".join(each * 100_000 for each in (b"<", b" ", b"a@", b"-"))
    ),
    "long list of recipients": lambda: _DAEMON + b"X-Failed-Recipients: " + b'"a,(' * 50_000 + b"\n\nFailed.",
}


def packed(start, piece, size, end=b""):
    """Return one gzip member, in which `piece` is repeated to fill `size` bytes."""
    packer = zlib_ng.compressobj(6, zlib_ng.DEFLATED, 31)
    block = piece * (MB // len(piece))
    blocks = [start, *[block] * (size // MB), end]
    return b"".join(map(packer.compress, blocks)) + packer.flush()


def head(length):
    fields = f"WARC-Type: response\r\nWARC-Target-URI: {URL}\r\nWARC-Date: {NOON}\r\nContent-Length: {length}\r\n"
    return f"WARC/1.0\r\n{fields}\r\n".encode()


def record_of(start, piece, size, end=b""):
    return packed(head(len(start) + size + len(end)) + start, piece, size, end + b"\r\n\r\n")


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as package:
        for name, content in members.items():
            package.writestr(name, content)
    return file.getvalue()


OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
_ARC = b"filedesc://a.arc 0 20021105120000 text/plain 4\n1\n2\n\n"


def arc_of(start, piece, size):
    line = f"{URL} 0 20021105120000 text/html {len(start) + size}\n".encode()
    return warc(_ARC) + packed(line + start, piece, size, b"\n")


def zeros(size):
    return record_of(OK + b"\r\n", b"\0", size)


def zstd_of(start, piece, size):
    """Return one Zstandard frame, in which `piece` is repeated to fill `size` bytes."""
    packer = zstd.ZstdCompressor()
    blocks = [start, *[piece * (MB // len(piece))] * (size // MB)]
    return b"".join(map(packer.compress, blocks)) + packer.flush()


def dictionary_frame(content):
    return b"\x5d\x2a\x4d\x18" + len(content).to_bytes(4, "little") + content


def packages(content, depth, width=1):
    """Return a package of packages, with `width` in each."""
    for _level in range(depth):
        content = zipped({f"{n}.wacz": content for n in range(width)})
    return content


# These take a size, which is far larger in the benchmark.
LONG_HEADS = {
    "endless WARC headers": lambda size: packed(b"WARC/1.0\r\n", b"a:b\r\n", size),
    "endless HTTP headers": lambda size: record_of(OK, b"a:b\r\n", size),
    "endless folded header": lambda size: record_of(OK + b"a: b\r\n", b" cd\r\n", size),
    "one endless WARC line": lambda size: packed(b"WARC/1.0\r\na: ", b"b", size),
    "one endless HTTP line": lambda size: record_of(OK + b"a: ", b"b", size),
    "endless blank lines": lambda size: packed(response(URL), b"\r\n", size),
    "endless headers in an ARC": lambda size: arc_of(OK, b"a:b\r\n", size),
}
GROWN = {
    "one long record": zeros,
    "many records": lambda size: zeros(MB) * (size // MB),
    "one gzip stream": lambda size: packed(response(URL) + head(size), b"\0", size),
    "an ARC": lambda size: arc_of(OK + b"\r\n", b"\0", size),
    "one long chunk": lambda size: record_of(CHUNKED + b"%x\r\n" % size, b"\0", size, b"\r\n0\r\n\r\n"),
    "a WACZ of many files": lambda size: zipped({f"{n}.warc.gz": zeros(size // 5 + n * MB) for n in range(5)}),
    "a WACZ of WACZ files": lambda size: packages(zipped({"a.warc": bytes(size // 4)}), 1, 5),
    "a Zstandard frame": lambda size: zstd_of(head(size + len(OK) + 2) + OK + b"\r\n", b"\0", size),
    "Zstandard dictionaries": lambda size: dictionary_frame(zstd_of(b"", b"\0", 2 * MB)) * (size // MB),
    "a WACZ of Zstandard files": lambda size: zipped(
        {f"{n}.warc.zst": zstd_of(b"", b"\0", size // 4) for n in range(5)}
    ),
}
TOO_MANY_FILES = {
    "packages in packages": lambda: packages(zipped({"a.warc": response(URL)}), 50),
    "a tree of packages": lambda: packages(zipped({"a.warc": response(URL)}), 3, 100),
    "a long list in an inner package": lambda: packages(zipped({f"{n:0500}": b"" for n in range(10_001)}), 1),
}
TOO_MANY_LINES = {
    "empty Zstandard frames": lambda size: zipped({"a.warc.zst": zstd.compress(b"") * (size // 20)}),
    "broken Zstandard frames": lambda size: zipped({"a.warc.zst": zstd.compress(b"")[:4] * (size // 20)}),
    "long heads in Zstandard": lambda size: zstd_of(b"", response(URL, more="a:b\r\n" * 50_000), size),
    "empty records": lambda size: zipped({"a.warc.gz": warc(b"WARC/1.0\r\n\r\n") * (size // 100)}),
    "many long heads": lambda size: warc(response(URL, more="a:b\r\n" * 50_000)) * (size // 250_000),
    "many long addresses": lambda size: warc(response(URL + "a" * 500_000)) * (size // 500_000),
    "tiny chunks": lambda size: record_of(CHUNKED, b"5\r\nabcde\r\n", size),
}


def edited(book, name, old, new):
    with zipfile.ZipFile(io.BytesIO(book)) as package:
        members = {each: package.read(each) for each in package.namelist()}
    assert old in members[name]
    return zipped(members | {name: members[name].replace(old, new)})


def inline_string(length):
    cell = b'<c t="inlineStr"><is><t>' + b"a" * length + b"</t></is></c></row>"
    return edited(xlsx({"A": [[1]]}), "xl/worksheets/sheet1.xml", b"</row>", cell)


def shared_string(length, uses=1):
    rows = b'<row><c t="s"><v>0</v></c></row>' * uses + b"</sheetData>"
    with zipfile.ZipFile(
        io.BytesIO(edited(xlsx({"A": [[1]]}), "xl/worksheets/sheet1.xml", b"</sheetData>", rows))
    ) as book:
        members = {each: book.read(each) for each in book.namelist()}
    return zipped(members | {"xl/sharedStrings.xml": b"<sst><si><t>" + b"a" * length + b"</t></si></sst>"})


def with_photo(book):
    with zipfile.ZipFile(file := io.BytesIO(book), "a") as package:
        package.writestr("xl/media/image1.jpeg", random.Random(0).randbytes(5 * MB))
    return file.getvalue()


def ods_with(old, new):
    return edited(ods({"A": [["a.example"]]}), "content.xml", old, new)


def repeated_ods(rows, columns):
    row = b'<table:table-row table:number-rows-repeated="%d">' % rows
    cell = b'<table:table-cell table:number-columns-repeated="%d"' % columns
    return ods_with(b"<table:table-row><table:table-cell", row + cell)


def xls_with(cells):
    book = xlwt.Workbook()
    sheet = book.add_sheet("A")
    for row, column, text in cells:
        sheet.write(row, column, text)
    book.save(file := io.BytesIO())
    return file.getvalue()


def far_cell(place):
    return edited(xlsx({"A": [[1], [2]]}), "xl/worksheets/sheet1.xml", b'r="A2"', b'r="%s"' % place)


# Each with some words of its refusal.
WORKBOOKS = {
    "long shared string": (lambda: shared_string(60 * MB), "unpacks to far too much"),
    "long inline string": (lambda: inline_string(MB), "more than 100,000 characters"),
    "one string in many cells": (lambda: shared_string(30_000, 2000), "unpacks to far too much"),
    "one string in very many cells": (lambda: shared_string(30_000, 100_000), "too large to read"),
    "shared string beside a photo": (lambda: with_photo(shared_string(45 * MB)), "more than 100,000 characters"),
    "very many cells beside a photo": (lambda: with_photo(shared_string(30_000, 30_000)), "too large to read"),
    "huge dimensions": (lambda: far_cell(b"Z1048576"), "stray cells"),
    "long ods cell": (lambda: ods_with(b"a.example", b"a" * MB), "more than 100,000 characters"),
    "repeated ods cells": (lambda: repeated_ods(4000, 400), "unpacks to far too much"),
    "very many repeated ods cells": (lambda: repeated_ods(200_000, 400), "too large to read"),
    "one xls string in many cells": (
        lambda: xls_with((row, 0, "a" * 30_000) for row in range(2000)),
        "unpacks to far too much",
    ),
    "huge xls dimensions": (lambda: xls_with([(0, 0, "a"), (65_535, 255, "b")]), "stray cells"),
}
