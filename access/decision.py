"""The one access decision. Whatever can reveal archived content starts from these querysets."""

from dataclasses import dataclass

from django.db.models import Case, Q, QuerySet, TextChoices, Value, When
from django.utils.translation import gettext_lazy as _

from acquisition.models import Capture, Resource
from collection.models import Collection, Site


class Condition(TextChoices):
    """Whether the public may replay a site, and if not, the first reason why not."""

    OPEN = "open", _("open to the public")
    UNPUBLISHED = "unpublished", _("its record is not published")
    DARK = "dark", _("the collection is not launched")
    AWAITING_NOTICE = "awaiting-notice", _("the owner has not had notice")
    AWAITING_PERMISSION = "awaiting-permission", _("the owner has not given permission")


@dataclass(frozen=True)
class Viewer:
    preview_site: int | None = None  # a site that a member of staff has opened for themselves


PUBLIC = Viewer()


def condition(via: str = "") -> Case:
    """An expression for a site's `Condition`. `via` leads from the queried model to the site, such as "site__"."""
    reasons = [
        (Condition.UNPUBLISHED, "published_at", None),
        (Condition.DARK, "collection__launched_at", None),
        (Condition.OPEN, "collection__policy", Collection.Policy.OPEN),
        (Condition.AWAITING_NOTICE, "collection__policy", Collection.Policy.OPT_OUT),
    ]
    cases = (When(Q(**{via + field: value}), then=Value(reason.value)) for reason, field, value in reasons)
    return Case(*cases, default=Value(Condition.AWAITING_PERMISSION.value))


def condition_of(site: Site) -> Condition:
    return Condition(Site.objects.filter(pk=site.pk).values_list(condition(), flat=True).get())


def visible_collections() -> QuerySet[Collection]:
    return Collection.objects.exclude(launched_at=None)


def visible_captures(viewer: Viewer) -> QuerySet[Capture]:
    return Capture.objects.alias(condition=condition("site__")).filter(_allowed(viewer, ""))


def visible_resources(viewer: Viewer) -> QuerySet[Resource]:
    return Resource.objects.alias(condition=condition("capture__site__")).filter(_allowed(viewer, "capture__"))


def _allowed(viewer: Viewer, via: str) -> Q:
    def capture(**lookups: object) -> Q:
        return Q(**{via + name: value for name, value in lookups.items()})

    allowed = Q(condition=Condition.OPEN) & capture(is_test=False, withheld=False)
    if viewer.preview_site:
        allowed |= capture(site=viewer.preview_site)
    return allowed & capture(state=Capture.State.FINISHED)
