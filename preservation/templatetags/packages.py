from django import template

from acquisition.models import Capture
from collection.models import Site

register = template.Library()


@register.filter
def can_be_packaged(site: Site) -> bool:
    return site.captures.filter(state=Capture.State.FINISHED, is_test=False).exists()
