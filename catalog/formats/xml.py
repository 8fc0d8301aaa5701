"""Writing XML that stays valid whatever text it is given."""

from datetime import UTC, datetime

from django.http import HttpResponse
from lxml import etree

from catalog.records.headings import escaped
from core.text import printable

Element = etree._Element

XSI = "http://www.w3.org/2001/XMLSchema-instance"


def root(namespace: str, name: str, schema: str = "", **prefixes: str) -> Element:
    """Make a root element. Its namespace is the default one, unless it is among `prefixes`."""
    names = ({} if namespace in prefixes.values() else {None: namespace}) | prefixes | ({"xsi": XSI} if schema else {})
    element = etree.Element(f"{{{namespace}}}{name}", nsmap=names)  # type: ignore[arg-type]
    if schema:
        element.set(f"{{{XSI}}}schemaLocation", f"{namespace} {schema}")
    return element


def add(parent: Element, tag: str, text: str | None = None, /, **attributes: str) -> Element:
    """Add a child in its parent's namespace, unless `tag` has its own. Empty attributes are left out."""
    namespace = "" if tag.startswith("{") else parent.tag[: parent.tag.index("}") + 1]
    element = etree.SubElement(parent, namespace + tag, {k: printable(v) for k, v in attributes.items() if v})
    element.text = text and printable(text)
    return element


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def document(element: Element) -> bytes:
    return etree.tostring(element, xml_declaration=True, encoding="UTF-8", pretty_print=True)


def fragment(element: Element) -> bytes:
    return etree.tostring(element, encoding="UTF-8", pretty_print=True)


def split_at(parent: Element) -> list[bytes]:
    """Return the parent's document in two parts, between which more of its children can be streamed."""
    gap = etree.Comment("gap")
    parent.append(gap)
    start, end = document(parent.getroottree().getroot()).split(etree.tostring(gap))
    return [start.rstrip(b" "), end.lstrip(b"\n")]


def xml_response(element: Element, media_type: str = "application/xml") -> HttpResponse:
    return HttpResponse(document(element), content_type=f"{media_type}; charset=utf-8")


def as_uri(url: str) -> str:
    """Return a site's address as XML Schema's anyURI wants it."""
    scheme, _, host, rest = url.split("/", 3)
    return f"{scheme}//{host}/{escaped(rest)}"


def utc(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
