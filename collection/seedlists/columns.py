"""The parts of a site that a column can fill, and the headings by which lists call them."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from collection.seedlists.cells import says_nothing
from collection.values import name_key

IGNORE = "ignore"
FIELD = "field:"  # and then the `name_key` of the field's label, which producer types may share


class Part(NamedTuple):
    label: Any
    heading: str  # in exports; it comes before a field of that name
    synonyms: str = ""  # as `name_key` gives them; they come after


PARTS = {
    "url": Part(
        _("The site's address"),
        "URL",
        "urls uri seed seedurl seedurls website websites webpage homepage webaddress siteurl primaryurl link links "
        "site sites domain domains web",
    ),
    "seeds": Part(_("Further seeds of the site"), "All seeds", "seeds otherseeds"),
    "other-site": Part(_("Another site of the producer"), "Other site"),
    "name": Part(
        _("Producer's name"),
        "Name",
        "producer producername fullname officialname nametitle candidate candidatename organisation organization "
        "organisationname organizationname lastname surname familyname creator agency sitename title sitetitle",
    ),
    "first-name": Part(_("Producer's first name"), "First name", "givenname forename"),
    "type": Part(_("Producer type"), "Producer type", "type category"),
    "reason": Part(_("Reason for nominating"), "Reason", "justification rationale"),
    "frequency": Part(_("Frequency"), "Frequency", "bucket crawlfrequency capturefrequency schedule"),
    "scope": Part(_("What to capture, or seed type"), "What to capture", "scope seedtype"),
    "profile": Part(_("The rest of the profile, as exported"), "Profile details"),
    "priority": Part(_("High priority"), "High priority", "priority"),
    "tags": Part(_("Tags"), "Tags", "tag group groups seedgroup"),
    "notes": Part(_("Curatorial notes"), "Curatorial notes", "notes note comment comments remarks"),
    "status": Part(_("Active or not"), "Site status", "status active"),
    "email": Part(_("Contact: e-mail"), "E-mail", "emails emailaddress contactemail contactemailaddress"),
    "phone": Part(_("Contact: phone"), "Phone", "telephone tel phonenumber contactphone"),
    "post": Part(_("Contact: postal address"), "Postal address", "address mailingaddress streetaddress"),
    "form": Part(_("Contact: web form"), "Contact form", "webform contactformurl contacturl contactpage"),
    "contact": Part(_("Contact: of any kind"), "Contact", "contacts contactaddress contactdetails"),
    "contact-kind": Part(_("Contact's kind"), "Contact kind"),
    "contact-name": Part(_("Contact's name"), "Contact name", "contactperson"),
    "contact-source": Part(_("Contact's source"), "Contact source"),
    "producer-number": Part(_("Number that joins a producer's rows"), "Producer number"),
}
OWN_HEADINGS = {name_key(part.heading): name for name, part in PARTS.items()}
SYNONYMS = {word: name for name, part in PARTS.items() for word in part.synonyms.split()}

_ABOUT_ADDRESSES = re.compile(r"(?<![a-z])(url|uri|web ?site|home ?page)s?(?![a-z])")
_NOT_THE_SITE = re.compile(r"photo|image|logo|thumbnail|wayback|archived|source|contact", re.IGNORECASE)

heading_key = lru_cache(4096)(name_key)


def part_named(heading: str) -> str | None:
    key = heading_key(heading)
    return OWN_HEADINGS.get(key) or SYNONYMS.get(key)


def is_url_heading(text: str) -> bool:
    """Such as URL, Website or "Campaign website"."""
    if len(text) > 40 or "." in text or says_nothing(text):
        return False
    return part_named(text) == "url" or (bool(_ABOUT_ADDRESSES.search(text.lower())) and not is_other_address(text))


def is_other_address(heading: str) -> bool:
    """Whether a column of addresses is plainly not that of the sites."""
    return bool(_NOT_THE_SITE.search(heading))


def letter_of(column: int) -> str:
    """As spreadsheet programs name it: A for 0, AA for 26."""
    return (letter_of(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
