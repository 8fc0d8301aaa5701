"""The parts of a site that a column can fill, and the headings by which lists call them."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from collection.models.descriptions import ELEMENTS
from collection.schema.values import name_key
from collection.seedlists.cells import says_nothing
from collection.seedlists.details.dublin_core import DC, RECORD_FIELD, element_named

IGNORE = "ignore"
FIELD = "field:"  # and then the `name_key` of the field's label, which producer types may share
OWN_FIELD_HEADING = "Record field: "  # and then its label, in exports


class SitePart(NamedTuple):
    label: Any
    heading: str  # in exports; it comes before a field of that name
    synonyms: str = ""  # as `name_key` gives them; they come after


PARTS = {
    "url": SitePart(
        _("The site's address"),
        "URL",
        "urls uri seed seedurl seedurls website websites webpage homepage webaddress siteurl primaryurl link links "
        "site sites domain domains web",
    ),
    "seeds": SitePart(_("Further seeds of the site"), "All seeds", "seeds otherseeds"),
    "other-site": SitePart(_("Another site of the producer"), "Other site"),
    "name": SitePart(
        _("Producer's name"),
        "Name",
        "producer producername fullname officialname nametitle candidate candidatename organisation organization "
        "organisationname organizationname lastname surname familyname creator agency sitename title sitetitle",
    ),
    "first-name": SitePart(_("Producer's first name"), "First name", "givenname forename"),
    "type": SitePart(_("Producer type"), "Producer type", "type category"),
    "reason": SitePart(_("Reason for nominating"), "Reason", "justification rationale"),
    "frequency": SitePart(_("Frequency"), "Frequency", "bucket crawlfrequency capturefrequency schedule"),
    "scope": SitePart(_("What to capture, or seed type"), "What to capture", "scope seedtype"),
    "profile": SitePart(_("The rest of the profile, as exported"), "Profile details"),
    "priority": SitePart(_("High priority"), "High priority", "priority"),
    "tags": SitePart(_("Tags"), "Tags", "tag group groups seedgroup"),
    "notes": SitePart(_("Curatorial notes"), "Curatorial notes", "notes note comment comments remarks"),
    "status": SitePart(_("Active or not"), "Site status", "status active"),
    "access": SitePart(
        _("Public or not"), "Public or private", "access public visibility visible publiclyvisible visibletothepublic"
    ),
    "private": SitePart(_("Private or not"), "Private seed", "private"),
    "email": SitePart(_("Contact: e-mail"), "E-mail", "emails emailaddress contactemail contactemailaddress"),
    "phone": SitePart(_("Contact: phone"), "Phone", "telephone tel phonenumber contactphone"),
    "post": SitePart(_("Contact: postal address"), "Postal address", "address mailingaddress streetaddress"),
    "form": SitePart(_("Contact: web form"), "Contact form", "webform contactformurl contacturl contactpage"),
    "contact": SitePart(_("Contact: of any kind"), "Contact", "contacts contactaddress contactdetails"),
    "contact-kind": SitePart(_("Contact's kind"), "Contact kind"),
    "contact-name": SitePart(_("Contact's name"), "Contact name", "contactperson"),
    "contact-source": SitePart(_("Contact's source"), "Contact source"),
    "producer-number": SitePart(_("Number that joins a producer's rows"), "Producer number"),
}
RECORD_PARTS = {DC + name: SitePart(label, DC + name) for name, label in ELEMENTS.items()}
RECORD_PARTS[RECORD_FIELD] = SitePart(_("A new field, under this heading"), "Record field")
OWN_HEADINGS = {name_key(part.heading): name for name, part in PARTS.items()}
SYNONYMS = {word: name for name, part in PARTS.items() for word in part.synonyms.split()}

_ABOUT_ADDRESSES = re.compile(r"(?<![a-z])(url|uri|web ?site|home ?page)s?(?![a-z])")
_NOT_THE_SITE = re.compile(r"photo|image|logo|thumbnail|wayback|archived|source|contact", re.IGNORECASE)

heading_key = lru_cache(4096)(name_key)


def part_named(heading: str) -> str | None:
    key = heading_key(heading)
    return OWN_HEADINGS.get(key) or SYNONYMS.get(key) or record_part_named(heading)


def record_part_named(heading: str) -> str | None:
    if heading.startswith(OWN_FIELD_HEADING):
        return RECORD_FIELD
    named = element_named(heading)
    return DC + named.element if named else None


def is_url_heading(text: str) -> bool:
    """Return whether it is a heading such as URL, Website or "Campaign website"."""
    if len(text) > 40 or "." in text or says_nothing(text):
        return False
    return part_named(text) == "url" or (bool(_ABOUT_ADDRESSES.search(text.lower())) and not is_other_address(text))


def is_other_address(heading: str) -> bool:
    """Return whether a column of addresses is plainly not that of the sites."""
    return bool(_NOT_THE_SITE.search(heading))


def letter_of(column: int) -> str:
    """Return a column's name as spreadsheet programs show it: A for 0, AA for 26."""
    return (letter_of(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
