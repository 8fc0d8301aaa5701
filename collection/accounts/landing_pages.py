"""Where each role's work begins, for the page that people see after signing in."""

from typing import NamedTuple

from django.contrib.auth.models import User
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from collection.models import Collection, Role

_FIRST_PAGE = {
    Role.Name.NOMINATOR: (_("Nominate a site"), "collection:nominate"),
    Role.Name.CURATOR: (_("Open the collection"), "collection_overview"),
    Role.Name.ACQUISITION: (_("Work on the sites"), "site_list"),
    Role.Name.REVIEWER: (_("Open the review queue"), "qa:queue"),
    Role.Name.CATALOGUER: (_("Edit the records"), "catalog:records"),
    Role.Name.PARTNER: (_("Make a token for the API"), "collection:tokens"),
    Role.Name.AGENT: (_("Make a token for the API"), "collection:tokens"),
    Role.Name.RESEARCHER: (_("Get a dataset"), "research:datasets"),
}


class Start(NamedTuple):
    collection: Collection
    role: str
    label: str
    href: str
    is_public: bool  # the page is on the public site


def starts_for(user: User) -> list[Start]:
    starts = []
    roles = user.roles.exclude(name=Role.Name.NOMINATOR, collection__closed_at__isnull=False)
    for role in roles.select_related("collection").order_by("collection__title", "collection", "name"):
        label, page = _FIRST_PAGE[Role.Name(role.name)]
        args = [] if role.name in (Role.Name.PARTNER, Role.Name.AGENT) else [role.collection.slug]
        is_public = role.name == Role.Name.RESEARCHER
        starts.append(Start(role.collection, str(role), str(label), reverse(page, args=args), is_public))
    return starts
