from typing import Any

from django import template

from acquisition.models import Capture
from qa.views.visual import panel_context

register = template.Library()


@register.inclusion_tag("qa/visual_panel.html", takes_context=True)
def visual_panel(context: template.RequestContext, capture: Capture) -> dict[str, Any]:
    return panel_context(context["request"].user, capture)
