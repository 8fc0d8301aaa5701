"""What staff are asked before they record an answer, and what they are told afterwards."""

from collections.abc import Callable, Sequence

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from access.models import Answer
from access.policy.bulk import among
from access.policy.effects import do_or_ask, name_of
from collection.models import Collection, Site
from core.web.confirmation import Question
from core.web.form_errors import errors_on
from notification.responses.answers import overridden


def answer_or_ask(
    request: HttpRequest,
    form: forms.BaseForm,
    action: Callable[[], object],
    site_ids: Sequence[int],
    collection: Collection,
) -> HttpResponse | None:
    """Record a valid form's answer, or return the page that asks first. A refusal becomes an error of the form."""
    question = Question(
        title=_("Record the answer “%s”?") % Answer(form.cleaned_data["answer"]).label,
        effect=_("It applies at once. A refusal or an embargo also covers copies of the owner's pages in other sites."),
        button=_("Record the answer"),
        cancel_url=request.path,
    )
    with errors_on(form):
        return do_or_ask(request, action, question, Site.objects.filter(pk__in=among(site_ids)), collection)
    return None


def report_answer(request: HttpRequest, site_ids: Sequence[int]) -> None:
    names = [name_of(site) for site in overridden(site_ids)]
    if names:
        text = _("The answer is recorded, but a curator's override applies instead for: %s.")
        messages.warning(request, text % "; ".join(names))
    else:
        messages.success(request, _("The answer is recorded, and applies now."))
