"""What a sheet of scope rules would change in a collection's list of rules and in its profiles, and doing that."""

from collections import Counter, defaultdict
from dataclasses import replace
from hashlib import sha256
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from collection.lifecycle import update_collection
from collection.models import Collection, Site
from collection.profiles import Profile
from collection.profiles import rules as listed
from collection.profiles.crawl_settings import profile_of
from collection.profiles.descriptions import sentences
from collection.profiles.validation import validated
from collection.schema.values import name_key
from collection.scope_rules.sheet import RuleRow, RuleSheet
from collection.scope_rules.translation import Setting, translate
from collection.seedlists.cells import says_nothing, shown
from collection.sites.edits import set_profiles
from collection.sites.seed_keys import clean_seed, seed_key
from collection.timeline import Actor
from crawler.settings import Rule
from crawler.urls import host_of, without_www

_WHOLE_COLLECTION = ("collection", "wholecollection", "collectionlevel", "all", "allseeds", "allsites")
_OFF = ("false", "no", "n", "0", "off", "disabled", "inactive")


class Verdict(models.TextChoices):
    NOT_KEPT = "not_kept", gettext_lazy("Not kept")
    NEW = "new", gettext_lazy("New")
    PRESENT = "present", gettext_lazy("In force already")
    OFF = "off", gettext_lazy("Switched off")


class Outcome(NamedTuple):
    row: str
    verdict: str
    seed: str  # empty for the whole collection
    rule: str  # in the sheet's words
    detail: str  # what it becomes, or why it is not kept


class Plan:
    """Raises ValidationError if the file cannot be read. Every rule gets an outcome."""

    def __init__(self, collection: Collection, content: bytes, name: str, encoding: str = "") -> None:
        sheet = RuleSheet(content, encoding)
        self.collection = collection
        self.name = name[:255]
        self.notes = sheet.notes
        self.profiles: dict[int, Profile] = {}  # by site, those that change
        self.default_profile = collection.default_profile
        self.listed: list[Rule] = []  # for the collection's list
        self._on_list = set(collection.listed_rules.values_list("action", "kind", "value"))
        sites = collection.sites.filter(merged_into=None).select_related("producer__type")
        self.sites = {site.pk: site for site in sites}
        self._site_ids = dict(collection.seeds.values_list("key", "site"))
        self._on_host: dict[str, set[int]] = defaultdict(set)  # also by each domain above a seed's host
        for url, site_id in collection.seeds.values_list("url", "site"):
            labels = host_of(url).split(".")
            for start in range(len(labels)):
                self._on_host[".".join(labels[start:])].add(site_id)
        self._set_by: dict[tuple[int | None, str], tuple[Any, str]] = {}  # by site and setting: its value and row
        # A seed's own rule goes before one for its host, and that before one for the whole collection.
        ranked = sorted(enumerate(sheet.rows), key=lambda pair: (_is_for_all(pair[1]), not pair[1].host))
        outcomes = {index: self._outcome_of(row) for index, row in ranked}
        self.outcomes = [outcomes[index] for index in sorted(outcomes)]

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter(outcome.verdict for outcome in self.outcomes)
        return {verdict: counts[verdict] for verdict in Verdict.values}

    @property
    def mark(self) -> str:
        """Return a digest of what it does, so that nothing is imported but what was previewed."""
        return sha256(repr(self.outcomes).encode()).hexdigest()

    def to_json(self) -> dict[str, Any]:
        return self.counts | {"rules": [outcome._asdict() for outcome in self.outcomes], "notes": self.notes}

    def _outcome_of(self, row: RuleRow) -> Outcome:
        seed = "" if _is_for_all(row) else shown(row.seed)
        if name_key(row.enabled) in _OFF:
            return Outcome(row.place, Verdict.OFF.value, seed, str(row), _("The sheet says that it is switched off."))
        try:
            is_new, detail = self._place(row)
        except ValidationError as error:
            return Outcome(row.place, Verdict.NOT_KEPT.value, seed, str(row), " ".join(error.messages))
        return Outcome(row.place, (Verdict.NEW if is_new else Verdict.PRESENT).value, seed, str(row), detail)

    def _place(self, row: RuleRow) -> tuple[bool, str]:
        """Plan one rule. Return whether it changes anything, and what it becomes."""
        wanted = translate(row.wording, row.value, row.host)
        site = self._site_of(row)
        if isinstance(wanted, Setting):
            return self._place_setting(wanted, site, row.place)
        is_new = self._add_to_site(wanted, site) if site else self._add_to_list(wanted)
        return is_new, _in_words(Profile(rules=[wanted]))

    def _site_of(self, row: RuleRow) -> Site | None:
        if _is_for_all(row):
            if "seed" in name_key(row.level) and not row.seed:
                raise ValidationError(_("It is a seed's rule, but the row names no seed."))
            return None
        if row.seed.isdecimal():
            raise ValidationError(_("“%s” is a seed's number. Put its address in its place.") % shown(row.seed))
        site_id = self._site_ids.get(seed_key(clean_seed(row.seed)))
        if not site_id:
            raise ValidationError(_("The collection has no such seed. Import the seeds, and then the rules again."))
        return self.sites[site_id]

    def _profile(self, site: Site) -> Profile:
        return self.profiles.get(site.pk) or profile_of(site)

    def _add_to_site(self, rule: Rule, site: Site) -> bool:
        profile = self._profile(site)
        if rule in profile.rules:
            return False
        self.profiles[site.pk] = validated(replace(profile, rules=[*profile.rules, rule]))
        return True

    def _add_to_list(self, rule: Rule) -> bool:
        key = (rule["action"], rule["kind"], rule["value"])
        if key in self._on_list:
            return False
        if len(self._on_list) >= listed.MAX_RULES:
            raise ValidationError(_("A list can hold at most %(most)d rules.") % {"most": listed.MAX_RULES})
        self._on_list.add(key)
        self.listed.append(rule)
        return True

    def _place_setting(self, setting: Setting, site: Site | None, row: str) -> tuple[bool, str]:
        words = _in_words(replace(Profile(), **{setting.name: setting.value}))
        on_host = self._on_host.get(without_www(setting.host), set())
        if setting.host and not (site.pk in on_host if site else on_host):
            message = _("Here such a rule covers a site's whole capture, and cannot single out the outside host %s.")
            raise ValidationError(message % setting.host)
        if site:
            self._claim(site.pk, setting, row)
            return self._set(site, setting), words
        if setting.host:
            ids = [pk for pk in sorted(on_host) if (pk, setting.name) not in self._set_by]
            if not ids:
                self._claim(min(on_host), setting, row)
            self._set_by |= {(pk, setting.name): (setting.value, row) for pk in ids}
            changed = [self._set(self.sites[pk], setting) for pk in ids]
            reach = ngettext(
                "For each capture of %(count)d site on %(host)s.",
                "For each capture of %(count)d sites on %(host)s.",
                len(ids),
            )
            return any(changed), f"{words} {reach % {'count': len(ids), 'host': setting.host}}"
        self._claim(None, setting, row)
        return self._set_for_all(setting), f"{words} {_('For each capture of every site that has no such setting.')}"

    def _claim(self, site_id: int | None, setting: Setting, row: str) -> None:
        value, earlier = self._set_by.setdefault((site_id, setting.name), (setting.value, row))
        if value != setting.value:
            raise ValidationError(_("Row %s sets another limit of this kind.") % earlier)

    def _set(self, site: Site, setting: Setting) -> bool:
        profile = self._profile(site)
        if getattr(profile, setting.name) == setting.value:
            return False
        self.profiles[site.pk] = self._with(profile, setting)
        return True

    def _set_for_all(self, setting: Setting) -> bool:
        """Set it in the default profile, and for the sites that do not follow that and have no value of their own."""
        default = self.default_profile or Profile()
        is_new = getattr(default, setting.name) != setting.value
        if is_new:
            self.default_profile = self._with(default, setting)
        unset = getattr(Profile(), setting.name)
        for site in self.sites.values():
            kind = site.producer.type
            is_own = site.pk in self.profiles or site.profile or (kind and kind.default_profile)
            if is_own and getattr(self._profile(site), setting.name) == unset:
                is_new |= self._set(site, setting)
        return is_new

    def _with(self, profile: Profile, setting: Setting) -> Profile:
        if setting.name == "robots":
            profile = replace(profile, robots_reason=_("A scope rule in %s") % self.name)
        return replace(profile, **{setting.name: setting.value})

    @transaction.atomic
    def carry_out(self, actor: Actor) -> None:
        list_rules(self.collection, self.listed, actor, self.name)
        set_profiles(self.profiles, actor, self.name)
        set_default_profile(self.collection, self.default_profile, actor)


def list_rules(collection: Collection, rules: list[Rule], actor: Actor, source: str) -> None:
    by_kind = defaultdict(list)
    for rule in rules:
        by_kind[rule["action"], rule["kind"]].append(rule["value"])
    for (action, kind), values in by_kind.items():
        listed.add_rules(collection, action, kind, values, actor, _("A scope rule in %s") % source)


def set_default_profile(collection: Collection, profile: Profile | None, actor: Actor) -> None:
    if profile != collection.default_profile:
        update_collection(collection, actor, default_profile=profile)


def _is_for_all(row: RuleRow) -> bool:
    return says_nothing(row.seed) or name_key(row.seed) in _WHOLE_COLLECTION


def _in_words(profile: Profile) -> str:
    """Return a profile's rules and limits in words, without its first sentence, which gives the scope."""
    return " ".join(list(sentences(profile, None))[1:])
