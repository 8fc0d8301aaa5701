"""The contacts in a row."""

import re
from collections.abc import Iterator
from email.utils import getaddresses
from itertools import zip_longest

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.utils.translation import gettext as _

from collection.models import Contact
from collection.schema.values import name_key
from collection.seedlists.cells import addresses_in, looks_like_address, says_nothing, shown

Kind = Contact.Kind
PARTS = {*Kind.values, "contact"}
_KINDS = {name_key(kind): kind for kind in Kind.values}
_PHONE = re.compile(r"[+(]?\d[\d\s()./-]{5,}")
_ADDRESS = re.compile(r"[^\s<>()\",;:]+@[^\s<>()\",;:]+")
_LONGEST = {"address": 500, "name": 200, "source": 300}


def contacts_in(cells: dict[str, list[str]], source: str) -> list[Contact]:
    """Return unsaved contacts. `cells` are by part; the second Contact goes with the second Contact name, and so on."""
    found: dict[tuple[str, str], Contact] = {}
    for kind, text, name, origin in _listed(cells, source):
        for contact in _read(kind, text):
            contact.name = name or contact.name
            contact.source = origin
            if any(len(getattr(contact, what)) > most for what, most in _LONGEST.items()):
                raise ValidationError(_("The contact “%s” has too long an address, name or source.") % shown(text))
            found.setdefault((contact.kind, contact.address), contact)
    return list(found.values())


def _listed(cells: dict[str, list[str]], source: str) -> Iterator[tuple[str, str, str, str]]:
    names = cells.get("contact-name", [])
    sources = cells.get("contact-source", [])
    person = names[0] if names else ""
    for text, kind, name, origin in zip_longest(
        cells.get("contact", []), cells.get("contact-kind", []), names, sources, fillvalue=""
    ):
        if kind and name_key(kind) not in _KINDS:
            raise ValidationError(_("“%s” is not a kind of contact. Use e-mail, post, phone or form.") % shown(kind))
        if says_nothing(text):
            continue
        if known := _KINDS.get(name_key(kind)) or _kind_of(text):
            yield known, text, name, origin if sources else source
        else:
            person = person or text  # a column headed Contact often holds a person's name
    for kind in Kind.values:
        for text in cells.get(kind, []):
            if not says_nothing(text):
                is_form = kind == Kind.EMAIL and looks_like_address(text)
                yield Kind.FORM if is_form else kind, text, person, sources[0] if sources else source


def _kind_of(text: str) -> str:
    if looks_like_address(text):
        return Kind.FORM
    if "@" in text:
        return Kind.EMAIL
    if _PHONE.fullmatch(text):
        return Kind.PHONE
    return Kind.POST if re.search(r"\d", text) else ""


def _read(kind: str, text: str) -> list[Contact]:
    if kind == Kind.FORM:
        return [Contact(kind=kind, address=url) for url in addresses_in(text)]
    if kind != Kind.EMAIL:
        return [Contact(kind=kind, address=text)]
    bare = re.sub(r"(?i)mailto:", "", text)
    if "<" in bare:
        people = getaddresses([re.sub(r"[;\r\n]+|(?<=>)\s+(?=[^\s,;])", ",", bare).strip(", ")])
    else:
        people = [("", one) for one in re.split(r"[\s,;]+", bare)]
    people = [(name, address) for name, address in people if address]
    if set(_ADDRESS.findall(bare)) - {address for _name, address in people}:
        raise ValidationError(_("“%s” has an address that cannot be read. Put commas between them.") % shown(text))
    try:
        for _name, address in people or [("", "")]:
            validate_email(address)
    except ValidationError:
        raise ValidationError(_("“%s” is not an e-mail address.") % shown(text)) from None
    return [Contact(kind=kind, address=address, name=name) for name, address in people]
