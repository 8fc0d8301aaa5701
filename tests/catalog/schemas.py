"""Validation against the published schemas, from local copies."""

from functools import cache

from lxml import etree

from tests.support.make import body
from tests.support.needs import shared

PREFIXES = {
    "m": "http://www.loc.gov/mods/v3",
    "o": "http://www.openarchives.org/OAI/2.0/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "a": "http://www.w3.org/2005/Atom",
    "s": "http://www.sitemaps.org/schemas/sitemap/0.9",
}


class LocalCopies(etree.Resolver):
    """The schemas import one another by their addresses on the web."""

    def resolve(self, url, public_id, context):
        return self.resolve_filename(str(shared("samples/schemas") / url.rpartition("/")[2]), context)


@cache
def schema(name):
    parser = etree.XMLParser(no_network=True)
    parser.resolvers.add(LocalCopies())
    return etree.XMLSchema(etree.parse(shared("samples/schemas") / name, parser))


def valid(document, name="driver-oai.xsd"):
    """From bytes or a response. The default schema covers OAI-PMH, MODS 3.8 and Dublin Core."""
    root = etree.fromstring(document if isinstance(document, bytes) else body(document))
    schema(name).assertValid(root)
    return root


def texts(element, path):
    return [each if isinstance(each, str) else each.text for each in element.xpath(path, namespaces=PREFIXES)]
