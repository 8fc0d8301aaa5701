from contextlib import suppress

from django.contrib.auth.decorators import login_required
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.utils.html import escape
from django.views.decorators.http import require_POST

from collection.forms.profiles import ProfileForm
from collection.sites.seed_keys import clean_seed


@login_required
@require_POST
def sentence(request: HttpRequest) -> HttpResponse:
    """Reads back a profile form while it is filled in. The seed is the form's own `url`, or else the query's."""
    url = None
    with suppress(ValidationError):
        url = clean_seed(request.POST.get("url") or request.GET.get("url", ""))
    return HttpResponse(
        escape(ProfileForm(request.POST, url=url, prefix=request.GET.get("prefix", "profile")).sentence())
    )
