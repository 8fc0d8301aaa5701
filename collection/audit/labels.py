"""What the audit log calls a field: the same as the forms do."""

from django.db.models import Model
from django.utils.translation import gettext_lazy as _

# These have no label of their own, or one that was not written for our screens.
LABELS = {
    "username": _("user name"),
    "email": _("e-mail address"),
    "is_active": _("may sign in"),
    "is_superuser": _("administrator"),
    "offer": _("invited as"),
    "digest": _("link"),
    "issuer": _("provider"),
    "from_group": _("given by a group"),
    "id": _("number"),
    "name": _("name"),
    "rights": _("rights"),
    "reach": _("collections"),
    "answered_on": _("date of the answer"),
    "record_patterns": _("patterns for records"),
    "bucket": _("frequency"),
    "active_site_unlinked": _("no link to the live site"),
    "requires_second_factor": _("second factor required"),
    "per_page": _("results on a page"),
    "sealed_secret": _("signing secret"),
    "rule": _("when it runs"),
}


def label_of(row: Model, name: str) -> str:
    if name in LABELS:
        return str(LABELS[name])
    label = str(getattr(row._meta.get_field(name), "verbose_name", name))
    label = label.removeprefix("is ").removesuffix(" at")
    return label[0].lower() + label[1:]
