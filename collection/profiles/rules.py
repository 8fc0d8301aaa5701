"""The lists of included and excluded hosts, prefixes and patterns: each collection's, and the archive's."""

from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from collection.audit.watching import changing
from collection.models import Collection, ListedRule
from collection.timeline import Actor
from crawler.rules import BadRuleError, make_rule
from crawler.settings import Rule

MAX_RULES = 2000  # in one list: every capture's frozen settings repeat them


def listed_rules(collection_id: int) -> list[Rule]:
    """Return the rules that apply to a capture in this collection."""
    rows = ListedRule.objects.filter(Q(collection=None) | Q(collection=collection_id)).order_by("pk")
    return [
        Rule(action=row.action, kind=row.kind, value=row.value, source="collection" if row.collection_id else "archive")
        for row in rows
    ]


def exclusions_of(collection_id: int) -> list[Rule]:
    return [rule for rule in listed_rules(collection_id) if rule["action"] == "exclude"]


@transaction.atomic
def add_rules(
    collection: Collection | None, action: str, kind: str, lines: Iterable[str], actor: Actor, reason: str = ""
) -> list[ListedRule]:
    """Add the rules that are not on the list yet, and return them. If any line is wrong, none is added."""
    typed = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    too_many = ValidationError({"values": _("A list can hold at most %(most)d rules.") % {"most": MAX_RULES}})
    if len(typed) > MAX_RULES:
        raise too_many
    values, problems = [], []
    for number, line in typed:
        try:
            values.append(make_rule(action, kind, line)["value"])
        except BadRuleError as error:
            problems.append(_("Line %(number)d: %(problem)s") % {"number": number, "problem": error})
    if problems:
        raise ValidationError({"values": problems[:10]})
    listed = ListedRule.objects.filter(collection=collection)
    known = set(listed.filter(action=action, kind=kind).values_list("value", flat=True))
    new = [value for value in dict.fromkeys(values) if value not in known]
    if listed.count() + len(new) > MAX_RULES:
        raise too_many
    with changing(listed.filter(value__in=new)):
        return ListedRule.objects.bulk_create(
            ListedRule(collection=collection, action=action, kind=kind, value=value, reason=reason, added_by=actor)
            for value in new
        )


def remove_rules(rules: QuerySet[ListedRule]) -> int:
    chosen = ListedRule.objects.filter(pk__in=rules.values("pk"))
    with changing(chosen):
        return chosen.delete()[0]
