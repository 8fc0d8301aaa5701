"""The links as one graph in GraphML, with an edge for each pair of sites."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

from django.utils.translation import gettext_lazy as _
from lxml import etree

from collection.models import Site
from core.db.id_lists import among
from core.text import printable
from research.datasets.columns import Column, SiteColumns, Type
from research.datasets.links import Link, Node, links_in
from research.datasets.selection import Selection
from research.datasets.writers import as_text

NAMESPACE = "http://graphml.graphdrawing.org/xmlns"
_TYPES = {Type.INTEGER: "long", Type.NUMBER: "double"}
_LABEL = Column("label", Type.TEXT, _("The producer's name, or else the site's address."))
_OF_EDGES = [
    Column("weight", Type.INTEGER, _("Of an edge: the most pages that linked to the target in one capture.")),
    Column("links", Type.INTEGER, _("Of an edge: the most links in one capture.")),
    Column("captures", Type.INTEGER, _("Of an edge: how many captures had such a link.")),
    Column("first_captured", Type.TIME, _("Of an edge: the first of those captures.")),
    Column("last_captured", Type.TIME, _("Of an edge: the last of them.")),
]


@dataclass
class _Edge:
    first: datetime
    last: datetime
    weight: int = 0
    links: int = 0
    captures: int = 0


def write_graph(selection: Selection, path: Path) -> tuple[list[Column], int]:
    """Write the graph, and return its attributes and its number of edges. Only the nodes' names stay in memory."""
    of_sites = SiteColumns(selection)
    of_nodes = [_LABEL, *of_sites.columns]
    count = 0
    with etree.xmlfile(str(path), encoding="utf-8") as file:
        file.write_declaration()
        with file.element(f"{{{NAMESPACE}}}graphml", nsmap={None: NAMESPACE}):
            for owner, columns in (("node", of_nodes), ("edge", _OF_EDGES)):
                for column in columns:
                    kind = _TYPES.get(column.type, "string")
                    names = {"id": column.name, "for": owner, "attr.name": column.name, "attr.type": kind}
                    file.write(etree.Element("key", names), pretty_print=True)
            with file.element(f"{{{NAMESPACE}}}graph", edgedefault="directed"):
                for element in _elements(selection, of_sites):
                    count += element.tag == "edge"
                    file.write(element, pretty_print=True)
    return [*of_nodes, *_OF_EDGES], count


def _elements(selection: Selection, of_sites: SiteColumns) -> Iterator[Any]:
    """Yield each node before its first edge."""
    written: set[str] = set()
    for source, links in groupby(links_in(selection), lambda link: link.source):
        edges = _merged(links)
        new = {node.key: node for node in (source, *edges) if node.key not in written}
        written.update(new)
        held = Site.objects.filter(pk__in=among(node.site_id for node in new.values() if node.site_id))
        cells = of_sites.cells({site.pk: site for site in held.select_related("collection", "producer__type")})
        for node in new.values():
            values = (node.name or node.key, *cells.get(node.site_id or 0, ()))
            yield _element("node", [_LABEL, *of_sites.columns], values, id=node.key)
        for target, edge in edges.items():
            numbers = (edge.weight, edge.links, edge.captures, edge.first, edge.last)
            yield _element("edge", _OF_EDGES, numbers, source=source.key, target=target.key)


def _merged(links: Iterator[Link]) -> dict[Node, _Edge]:
    edges: dict[Node, _Edge] = {}
    for link in links:
        edge = edges.setdefault(link.target, _Edge(link.at, link.at))
        edge.last = link.at
        edge.weight = max(edge.weight, len(link.pages))
        edge.links = max(edge.links, link.total)
        edge.captures += 1
    return edges


def _element(tag: str, columns: list[Column], values: tuple, **attributes: str) -> Any:
    element = etree.Element(tag, {name: printable(value) for name, value in attributes.items()})
    for column, value in zip(columns, values, strict=False):
        if value is not None:
            etree.SubElement(element, "data", key=column.name).text = printable(str(as_text(value)))
    return element
