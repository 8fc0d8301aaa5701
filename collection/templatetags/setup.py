"""Tags for what staff write about a collection."""

from django import template
from django.db.models import QuerySet

from collection.information import as_html
from collection.models import Collection, InformationPage

register = template.Library()
register.filter("prose", as_html)


@register.filter
def public_pages(collection: Collection) -> QuerySet[InformationPage]:
    return collection.information_pages.filter(is_public=True).defer("text")
