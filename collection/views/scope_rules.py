"""Uploading a sheet of scope rules, and confirming what they become."""

from base64 import b64decode, b64encode

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from collection.permissions import Ability, collection_for, signed_in
from collection.scope_rules.background import is_long, queue_import
from collection.scope_rules.plan import Plan, Verdict
from collection.scope_rules.sheet import MAX_BYTES
from collection.views.background import follow
from core.text import printable
from core.web.form_errors import errors_on

_TONES = {Verdict.NOT_KEPT: "bad", Verdict.NEW: "good"}


class SheetForm(forms.Form):
    """Takes a file, or the one that its preview carries."""

    file = forms.FileField(label=_("Sheet of rules"), help_text=_("CSV, TSV, xlsx, xls or ods."))

    def full_clean(self) -> None:
        self.fields["file"].required = "content" not in self.data
        super().full_clean()

    def content_and_name(self) -> tuple[bytes, str]:
        if file := self.cleaned_data["file"]:
            return file.read(MAX_BYTES + 1), printable(file.name)
        try:
            return b64decode(self.data["content"]), printable(self.data["name"])
        except (KeyError, ValueError):
            raise forms.ValidationError({"file": _("Choose a file.")}) from None


def import_scope_rules(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    form = SheetForm(request.POST, request.FILES) if request.method == "POST" else SheetForm()
    context: dict[str, object] = {"collection": collection, "form": form}
    if form.is_valid():
        with errors_on(form):
            content, name = form.content_and_name()
            plan = Plan(collection, content, name)
            is_confirmed = request.POST.get("import") == plan.mark
            if is_confirmed and is_long(plan):
                return follow(request, queue_import(plan, signed_in(request)))
            if is_confirmed:
                plan.carry_out(signed_in(request))
                count = plan.counts[Verdict.NEW]
                messages.success(request, ngettext("%d rule is imported.", "%d rules are imported.", count) % count)
            context |= {
                "plan": plan,
                "rows": _rows(plan),
                "content": b64encode(content).decode(),
                "is_imported": is_confirmed,
                "has_changed": "import" in request.POST and not is_confirmed,
            }
    return render(request, "collection/sites/import_rules.html", context)


def _rows(plan: Plan) -> list[dict[str, object]]:
    """Return the outcomes for the page, those that are not kept first."""
    return [
        {"outcome": outcome, "label": verdict.label, "tone": _TONES.get(verdict, "")}
        for verdict in Verdict
        for outcome in plan.outcomes
        if outcome.verdict == verdict
    ]
