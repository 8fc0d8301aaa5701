"""WARC files as another tool might write them."""

import gzip
import hashlib
import io
from base64 import b32encode

from acquisition.imports.importer import run_import
from acquisition.imports.intake import receive

NOON = "2002-11-05T12:00:00Z"


def record(kind, url, block, at=NOON, **headers):
    named = {"Type": kind, "Target-URI": url, "Date": at, **{k.replace("_", "-"): v for k, v in headers.items()}}
    lines = ["WARC/1.0", *(f"WARC-{name}: {value}" for name, value in named.items()), f"Content-Length: {len(block)}"]
    return "\r\n".join(lines).encode() + b"\r\n\r\n" + block + b"\r\n\r\n"


def digest(body):
    return "sha1:" + b32encode(hashlib.sha1(body).digest()).decode()


def response(url, body=b"<title>Old</title>", mime="text/html", at=NOON, status="200 OK", more=""):
    head = f"HTTP/1.1 {status}\r\nContent-Type: {mime}\r\n{more}\r\n".encode()
    return record("response", url, head + body, at, Payload_Digest=digest(body))


def revisit(url, body, at=NOON):
    return record(
        "revisit", url, b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n", at, Payload_Digest=digest(body)
    )


def warcinfo(name, at=NOON, **fields):
    block = "".join(f"{field.replace('_', '-')}: {value}\r\n" for field, value in fields.items()).encode()
    return record("warcinfo", "", block, at, Filename=name).replace(b"WARC-Target-URI: \r\n", b"")


def request(url, referrer, at=NOON):
    return record("request", url, f"GET / HTTP/1.1\r\nReferer: {referrer}\r\n\r\n".encode(), at)


def chunked(body, size):
    chunks = (body[at : at + size] for at in range(0, len(body), size))
    return b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks) + b"0\r\n\r\n"


def warc(*records, level=9):
    return b"".join(gzip.compress(each, level, mtime=0) for each in records)


def imported(collection, content, name="old.warc.gz"):
    source, _is_new = receive(collection, io.BytesIO(content), name, None)
    run_import(source)
    source.refresh_from_db()
    return source
