from django import template
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from dashboard.glossary import uses_in
from dashboard.own_texts import own_texts_in

register = template.Library()


@register.simple_block_tag(takes_context=True)
def explained(context: template.Context, content: SafeString) -> SafeString:
    """Add the meanings of the glossary's words in a page's own texts. static/words.js shows each at its word."""
    user = context.get("user")
    if not user or not user.is_authenticated:
        return content
    return content + render_to_string("dashboard/words.html", {"uses": uses_in(own_texts_in(content))})
