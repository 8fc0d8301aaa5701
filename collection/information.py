"""A collection's public information pages."""

from functools import cache
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from collection.models import Collection, FooterPage, InformationPage
from core.db.ordering import free_slug, last_place

MAX_PAGES = 30


@transaction.atomic
def save_page(page: InformationPage) -> None:
    """Save a new or changed page. Its address stays the same when its title changes."""
    if not page.pk:
        Collection.objects.select_for_update().get(pk=page.collection_id)
        others = page.collection.information_pages.all()
        if len(others) >= MAX_PAGES:
            raise ValidationError(
                _("A collection can have at most %(limit)d information pages.") % {"limit": MAX_PAGES}
            )
        page.slug = free_slug(page.title, (other.slug for other in others), "page")
        page.position = last_place(others)
    page.save()


def footer_pages() -> QuerySet[FooterPage]:
    """Return the pages that an administrator has set, privacy first."""
    return FooterPage.objects.exclude(url="", text="").order_by("-kind")


def as_html(text: str, top_heading: int = 2) -> SafeString:
    """Render Markdown, with its headings moved to begin at the level that the page around it needs."""
    markdown = _markdown()
    tokens = markdown.parse(text)
    headings = [token for token in tokens if token.type in ("heading_open", "heading_close")]
    levels = sorted({token.tag for token in headings})
    for token in headings:
        token.tag = f"h{min(top_heading + levels.index(token.tag), 6)}"
    return mark_safe(markdown.renderer.render(tokens, markdown.options, {}))


@cache
def _markdown() -> Any:
    """Return a parser with no HTML and no images: nothing on our pages loads from another host."""
    from markdown_it import MarkdownIt  # slow to load, and commands do without

    return MarkdownIt("commonmark", {"html": False, "breaks": True}).disable("image")
