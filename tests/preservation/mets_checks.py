"""Judging a tree of METS files: by the schemas, and by following every reference."""

import gzip
import hashlib
import io
from functools import cache
from pathlib import Path

from lxml import etree
from warcio import ArchiveIterator

from tests.support.needs import shared

NAMES = {
    "m": "http://www.loc.gov/METS/",
    "mods": "http://www.loc.gov/mods/v3",
    "p": "http://www.loc.gov/premis/v3",
    "mix": "http://www.loc.gov/mix/v20",
    "t": "info:lc/xmlns/textMD-v3",
    "xlink": "http://www.w3.org/1999/xlink",
}


class _ByFileName(etree.Resolver):
    def resolve(self, url, public_id, context):
        return self.resolve_filename(str(shared("samples/schemas") / url.rpartition("/")[2]), context)


@cache
def schema():
    parser = etree.XMLParser(no_network=True)
    parser.resolvers.add(_ByFileName())
    return etree.XMLSchema(etree.parse(shared("samples/schemas/driver-mets.xsd"), parser))


def find(node, path, **values):
    return node.xpath(path, namespaces=NAMES, **values)


def valid(content):
    """The schema does not ask that a reference leads anywhere, or to the right kind of thing."""
    root = etree.fromstring(content, etree.XMLParser(huge_tree=True))
    schema().assertValid(root)
    for references, targets in (
        ("//@DMDID", "m:dmdSec"),
        ("//@ADMID", "m:amdSec/*"),
        ("//@FILEID", "m:fileSec//m:file"),
        ("//@xlink:from", "m:structMap//m:div"),
        ("//@xlink:to", "m:structMap//m:div"),
    ):
        assert {name for names in find(root, references) for name in names.split()} <= set(find(root, f"{targets}/@ID"))
    assert set(find(root, "//p:linkingAgentIdentifierValue/text()")) <= set(
        find(root, "//p:agentIdentifierValue/text()")
    )
    assert set(find(root, "//p:linkingObjectIdentifierValue/text()")) <= set(
        find(root, "//p:objectIdentifierValue/text()")
    )
    return root


def checked_tree(folder, fetch=None):
    """Each file's root, by its path. `fetch` gives the bytes of a WARC file that lies outside."""
    roots = {path.relative_to(folder).as_posix(): valid(path.read_bytes()) for path in Path(folder).rglob("*.xml")}
    for path, root in roots.items():
        here = (folder / path).parent
        for pointer in find(root, "//m:mptr/@xlink:href"):
            assert (here / pointer).resolve().relative_to(folder.resolve()).as_posix() in roots
        for warc in find(root, "m:fileSec/m:fileGrp/m:file"):
            (href,) = find(warc, "m:FLocat/@xlink:href")
            _check_places(warc, fetch(href) if "://" in href else (here / href).read_bytes())
    return roots


def _check_places(warc, content):
    assert (hashlib.sha256(content).hexdigest(), len(content)) == (warc.get("CHECKSUM"), int(warc.get("SIZE")))
    for file in find(warc, "m:file"):
        stored = content[int(file.get("BEGIN")) : int(file.get("END")) + 1]
        plain = gzip.decompress(stored) if stored.startswith(b"\x1f\x8b") else stored
        record = next(ArchiveIterator(io.BytesIO(plain), arc2warc=True))
        assert record.rec_headers["WARC-Target-URI"] == file.get("OWNERID")
        assert (record.rec_type == "revisit") == file.get("USE").startswith("revisit")
        if record.rec_type == "response" and "Transfer-Encoding" not in record.http_headers:
            payload = record.raw_stream.read()
            assert (hashlib.sha1(payload).hexdigest(), len(payload)) == (file.get("CHECKSUM"), int(file.get("SIZE")))
