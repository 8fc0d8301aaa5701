"""The public nomination form, and its switch."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from collection.forms.nominations import PublicFormSettings, PublicNominationForm
from collection.models import PublicForm
from collection.nominations.public import TooMany, nominate_publicly, public_form_of
from collection.permissions import Ability, collection_for


def nominate(request: HttpRequest, slug: str, address: str) -> HttpResponse:
    """Show and take the public nomination form. `address` is the visitor's network address."""
    public = get_object_or_404(PublicForm.objects.select_related("collection"), collection__slug=slug, is_on=True)
    form = PublicNominationForm(public.collection, request.POST or None, request.GET.dict())
    status = 200
    if form.is_valid():
        guest = form.guest()
        try:
            is_new = nominate_publicly(public, form.proposal(), guest, address)
        except ValidationError as error:
            form.add_error(None, error)
            status = 429 if isinstance(error, TooMany) else 200
        else:
            again = _(
                "Thank you. That site has been nominated before, and we have added your nomination to its file. "
                "You will not hear from us about it."
            )
            messages.success(request, _("Thank you. We have your nomination.") if is_new else again)
            return redirect(guest if is_new else public)
    context = {"collection": public.collection, "public": public, "form": form}
    return render(request, "collection/nominations/public.html", context, status=status)


@login_required
def switch(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    form = PublicFormSettings(request.POST or None, instance=public_form_of(collection))
    if form.is_valid():
        messages.success(request, _("The public form is on.") if form.save().is_on else _("The public form is off."))
        return redirect(request.path)
    public = public_form_of(collection)
    address = settings.APP_URL + public.get_absolute_url()
    context = {"collection": collection, "form": form, "public": public, "address": address}
    return render(request, "collection/nominations/switch.html", context)
