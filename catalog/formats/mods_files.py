"""Finding the MODS records in a file from elsewhere. It resolves no entity, and fetches nothing."""

from collections.abc import Iterator
from copy import deepcopy
from typing import IO

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from lxml import etree

from catalog.formats.xml import Element, local_name

NAMESPACE = "http://www.loc.gov/mods/v3"
_TAGS = (f"{{{NAMESPACE}}}mods", "mods")


def records_in(file: IO[bytes]) -> Iterator[Element]:
    """Yield each `mods` element, whatever wraps it, without its layout. Raises ValidationError."""
    events = etree.iterparse(
        file, ("start", "end"), tag=_TAGS, resolve_entities=False, no_network=True, load_dtd=False, remove_pis=True
    )
    depth, found = 0, 0
    try:
        for event, element in events:
            if not found and not depth:
                _refuse_entities(element)
            depth += 1 if event == "start" else -1
            if not depth:
                found += 1
                yield _tidied(deepcopy(element))
                _release(element)
    except etree.XMLSyntaxError as error:
        raise ValidationError(_("It is not well-formed XML: %s.") % error.msg) from None
    if not found:
        raise ValidationError(_("It holds no MODS record: there is no mods element of version 3 in it."))


def stored(xml: str) -> Element:
    """Parse the stored text of an element that `records_in` gave."""
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False, no_network=True))


def _refuse_entities(element: Element) -> None:
    declared = element.getroottree().docinfo.internalDTD
    if declared is not None and declared.entities():  # type: ignore[attr-defined]
        raise _entities()


def _entities() -> ValidationError:
    return ValidationError(_("It uses entities from a DOCTYPE, which are never read. Write out their text instead."))


def _tidied(mods: Element) -> Element:
    if next(mods.iter(etree.Entity), None) is not None:
        raise _entities()
    lacks_namespace = mods.tag == "mods"
    mods.tail = None
    for element in mods.iter("*"):
        if lacks_namespace and element.tag == local_name(element):
            element.tag = f"{{{NAMESPACE}}}{element.tag}"
        if len(element) and not "".join([element.text or "", *(child.tail or "" for child in element)]).strip():
            element.text = None
            for child in element:
                child.tail = None
    return mods


def _release(element: Element) -> None:
    """Free what has been read, so that a long file needs little memory."""
    element.clear()
    for held in (element, *element.iterancestors()):
        parent = held.getparent()
        while parent is not None and held.getprevious() is not None:
            del parent[0]
