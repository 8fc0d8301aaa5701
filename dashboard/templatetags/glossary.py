from django import template
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from dashboard.glossary import entries_used_in

register = template.Library()


@register.simple_block_tag(takes_context=True)
def explained(context: template.Context, content: SafeString) -> SafeString:
    """Put before a page's content the meanings of the glossary's words in it."""
    user = context.get("user")
    if not user or not user.is_authenticated:
        return content
    return render_to_string("dashboard/words.html", {"entries": entries_used_in(content)}) + content
