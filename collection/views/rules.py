"""The lists of inclusions and exclusions: a collection's, and the archive's."""

import django_filters
from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from collection.filters import choice_filter
from collection.models import Collection, ListedRule
from collection.permissions import Ability, collection_for, require_administrator, signed_in
from collection.profiles import rules
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import errors_on
from core.web.listing import Badge, Column, Listing
from core.web.pieces import person
from crawler.rules import make_rule


class RulesForm(forms.Form):
    effect = forms.ChoiceField(label=_("Effect"), choices=ListedRule.Action.choices)
    kind = forms.ChoiceField(
        label=_("Kind"),
        widget=forms.RadioSelect,
        initial=ListedRule.Kind.HOST,
        choices=[
            (ListedRule.Kind.HOST, _("Hosts, with their subdomains: ads.example.org")),
            (ListedRule.Kind.PREFIX, _("Addresses that begin with: example.org/shop/, or /shop/ for every site")),
            (ListedRule.Kind.PATTERN, _("Addresses that match a regular expression: [?&]sort=")),
        ],
    )
    values = forms.CharField(label=_("One on each line"), widget=forms.Textarea({"rows": 4, "spellcheck": "false"}))
    reason = forms.CharField(label=_("Reason"), max_length=500, required=False)


class Filters(django_filters.FilterSet):
    q = django_filters.CharFilter("value", "icontains", label=_("Text"))
    effect = choice_filter(_("Effect"), ListedRule.Action.choices, field_name="action")
    kind = choice_filter(_("Kind"), ListedRule.Kind.choices)


def _effect(rule: ListedRule) -> Badge:
    return Badge(rule.get_action_display(), "bad" if rule.action == ListedRule.Action.EXCLUDE else "good")


COLUMNS = [
    Column("value", _("Rule"), str, "value"),
    Column("effect", _("Effect"), _effect, "action"),
    Column("kind", _("Kind"), lambda rule: rule.get_kind_display(), "kind"),
    Column("reason", _("Reason"), lambda rule: rule.reason),
    Column("by", _("Added by"), lambda rule: person(rule.added_by)),
    Column("date", _("Date"), lambda rule: rule.added_at, "added_at", style="date"),
]


def collection_rules(request: HttpRequest, slug: str) -> HttpResponseBase:
    return _rules_page(request, collection_for(request.user, Ability.MANAGE, slug))


def archive_rules(request: HttpRequest) -> HttpResponseBase:
    require_administrator(request.user)
    return _rules_page(request, None)


def _remove(request: HttpRequest, chosen: list[ListedRule], collection: Collection | None) -> HttpResponseBase:
    def values(action: str) -> list[str]:
        return [rule.value for rule in chosen if rule.action == action]

    question = Question(
        str(_("Remove these rules?")),
        str(_("Captures that start from now on will not follow them.")),
        str(_("Remove")),
        request.get_full_path(),
        [
            Group(str(_("No longer excluded")), values(ListedRule.Action.EXCLUDE), is_warning=True),
            Group(str(_("No longer included")), values(ListedRule.Action.INCLUDE)),
        ],
    )
    context = {"collection": collection} if collection else {}
    if chosen and (asking := ask_first(request, question, **context)):
        return asking
    count = rules.remove_rules(ListedRule.objects.filter(pk__in=[rule.pk for rule in chosen]))
    messages.success(request, ngettext("%d rule is removed.", "%d rules are removed.", count) % count)
    return redirect(request.get_full_path())


def _add(request: HttpRequest, collection: Collection | None, effect: str, kind: str, values: str, reason: str) -> None:
    lines = values.splitlines()
    added = rules.add_rules(collection, effect, kind, lines, signed_in(request), reason)
    messages.success(request, ngettext("%d rule is added.", "%d rules are added.", len(added)) % len(added))
    new = {rule.value for rule in added}
    typed = (make_rule(effect, kind, line)["value"] for line in lines if line.strip())
    if known := [value for value in typed if value not in new]:
        messages.info(request, _("Already on the list: %s") % ", ".join(known))


def _rules_page(request: HttpRequest, collection: Collection | None) -> HttpResponseBase:
    listed = ListedRule.objects.filter(collection=collection).select_related("added_by")
    listing = Listing(request, Filters(request.GET, listed), COLUMNS, "value")
    if request.POST.get("action") == "remove":
        return _remove(request, list(listing.selected()), collection)
    form = RulesForm(request.POST or None, auto_id="new_%s")
    if form.is_valid():
        with errors_on(form):
            _add(request, collection, **form.cleaned_data)
            return redirect(request.path)
    context: dict[str, object] = {"collection": collection, "form": form}
    if not collection:
        return listing.respond("collection/sites/archive_rules.html", context, "archive-rules")
    context["inherited"] = ListedRule.objects.filter(collection=None).order_by("value")
    return listing.respond("collection/sites/rules.html", context, f"{collection.slug}-rules")
