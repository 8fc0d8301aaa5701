"""The rows whose changes go into the audit log."""

from typing import Any

from django.contrib.auth.models import User
from django.utils.translation import gettext_lazy as _

from access.models import Permission, PolicyDetails, Takedown, UnlistedLink
from acquisition.models import AlertRecipient, EventWindow, Handover
from appraisal.models import Source
from catalog.models import Layout
from collection import models
from collection.audit.log import Kind, site_name
from collection.audit.watching import Watch, watch
from dashboard.models import ReportMail
from notification.models import Blanket, Letter, NoticeSettings
from preservation.models import Erasure
from qa.models import Policy
from webhooks.models import Webhook

_EMBARGO = " ".join(Permission.EMBARGO_FIELDS)


def _only_rehashed(user: Any, update_fields: Any) -> bool:
    """Return whether Django is storing the same password under a stronger hash, as it does at a sign-in."""
    return update_fields == {"password"} and user._password is None and user.has_usable_password()


def _of_person(kind: Kind, name: str, label: Any, shown: str, **more: Any) -> Watch:
    defaults: dict[str, Any] = {"subject": lambda row: row.user, "related": ("user",), "collection": None}
    return Watch(kind, name, label, shown, **defaults | more)


def _setting(name: str, label: Any, shown: str, **more: Any) -> Watch:
    return Watch(Kind.SETTING, name, label, shown, **more)


def _of_collection(kind: Kind, name: str, label: Any, shown: str) -> Watch:
    return Watch(kind, name, label, shown, subject=lambda row: row.collection, has_defaults=True)


# People, roles and tokens

_DETAILS = "username first_name last_name email is_active"
watch(
    User,
    Watch(Kind.PERSON, "account", _("Account"), _DETAILS, "password", collection=None, ignores=_only_rehashed),
    Watch(Kind.ROLE, "administrator", _("Administrator's rights"), "is_superuser", collection=None, has_defaults=True),
)
watch(
    models.Invitation,
    Watch(Kind.PERSON, "invitation", _("Invitation"), "offer", "digest", removed=_("Invitation used or withdrawn")),
)
watch(models.Identity, _of_person(Kind.PERSON, "sign-on", _("Single sign-on"), "issuer subject"))
watch(models.SecondFactor, _of_person(Kind.PERSON, "second-factor", _("Second factor"), ""))
watch(models.Role, _of_person(Kind.ROLE, "role", _("Role"), "name from_group", collection="collection"))
watch(models.GroupRole, Watch(Kind.ROLE, "group-role", _("Role for a group"), "role"))
watch(
    models.ApiToken,
    _of_person(Kind.TOKEN, "token", _("API token"), "id name rights reach", removed=_("API token revoked")),
)

# Access

_POLICY = f"notice_days capture_needs_permission datasets {_EMBARGO}"
watch(PolicyDetails, _of_collection(Kind.ACCESS, "policy", _("Access policy"), _POLICY))
watch(
    Permission,
    Watch(
        Kind.ACCESS,
        "permission",
        _("Permission"),
        f"noticed_on answer answered_on source owner_embargo_until override {_EMBARGO}",
        hidden="override_reason",
        subject=lambda row: site_name(row.site_id, row.site.url),
        collection="site__collection",
        related=("site",),
        has_defaults=True,
    ),
)
watch(
    Takedown,
    Watch(
        Kind.ACCESS,
        "takedown",
        _("Takedown"),
        "extent captured_from captured_until spares_reading_room lifted_at",
        subject=lambda row: f"{row.url} (takedown {row.pk})",
    ),
)
watch(UnlistedLink, Watch(Kind.ACCESS, "link", _("Unlisted link"), "revoked_at"))
watch(
    Blanket,
    Watch(
        Kind.ACCESS, "blanket", _("Blanket permission"), "answer source withdrawn_at", subject=lambda row: row.domain
    ),
)
# Its addresses and its reason stay on its own page.
watch(
    Erasure,
    Watch(
        Kind.ERASURE,
        "erasure",
        _("Erasure"),
        "captured_from captured_until same_content lifted_at finished_at",
        collection=None,
        added=_("Erasure ordered"),
    ),
)

# Settings

watch(
    models.Collection,
    _setting(
        "collection",
        _("Collection"),
        "title description selection_policy sampling_statement starts_on ends_on key_date time_zone byte_budget "
        "default_profile default_bucket closed_at",
        collection="",
    ),
    Watch(Kind.ACCESS, "policy", _("Access policy"), "policy launched_at", collection="", has_defaults=True),
)
watch(
    models.ProducerType,
    _setting(
        "producer-type",
        _("Producer type"),
        "name definition source sampling_statement personal default_profile default_bucket record_patterns",
    ),
    Watch(Kind.ACCESS, "launch", _("Launch"), "launched_at", has_defaults=True),
)
watch(
    models.Site,
    _setting(
        "site",
        _("Site"),
        "profile bucket high_priority active_site_unlinked",
        subject=lambda row: site_name(row.pk, row.url),
        related=("bucket",),
        has_defaults=True,
        ignores=lambda row, update_fields: row._state.adding,
    ),
)
watch(
    models.Field,
    _setting(
        "field",
        _("Field"),
        "label help_text kind about vocabulary most is_facet is_column",
        collection="producer_type__collection",
        related=("vocabulary",),
    ),
)
watch(models.Vocabulary, _setting("vocabulary", _("Vocabulary"), "name"))
watch(models.Bucket, _setting("bucket", _("Bucket"), "name rule"))
watch(models.InformationPage, _setting("page", _("Information page"), "title is_public", hidden="text"))
watch(models.FooterPage, _setting("footer-page", _("Footer page"), "url", hidden="text", collection=None))
watch(models.ListedRule, _setting("rule", _("Rule"), "action kind", subject=lambda row: row.value))
_FORM = "is_on introduction most_an_hour most_a_day"
watch(models.PublicForm, _of_collection(Kind.SETTING, "public-form", _("Public form"), _FORM))
watch(
    models.SignInPolicy,
    _setting(
        "sign-in-policy",
        _("Sign-in policy"),
        "requires_second_factor",
        subject=lambda row: "",
        collection=None,
        has_defaults=True,
    ),
)
watch(EventWindow, _setting("window", _("Event window"), "name bucket profile starts_at ends_at"))
watch(
    Handover,
    _setting(
        "handover",
        _("Handover"),
        "agent hours_allowed",
        subject=lambda row: row.bucket,
        collection="bucket__collection",
    ),
)
watch(
    AlertRecipient,
    _setting("alert-recipient", _("Recipient of alerts"), "", subject=lambda row: row.user, related=("user",)),
)
_NOTICES = "automatic use_webmaster answer_days reminders last_resort refusal_stops_capture"
watch(NoticeSettings, _of_collection(Kind.SETTING, "notices", _("Settings for notices"), _NOTICES))
watch(Letter, _setting("letter", _("Wording of a letter"), "language subject text"))
watch(Policy, _of_collection(Kind.SETTING, "quality", _("Quality policy"), " ".join(Policy.SETTINGS)))
watch(
    Layout,
    _setting("layout", _("Layout"), "facets columns per_page", subject=lambda row: row.producer_type or ""),
)
# A feed's address may hold a key.
watch(
    Source,
    _setting(
        "source",
        _("Source"),
        "keywords minutes daily_cap least_authors is_paused",
        hidden="url name",
        subject=lambda row: _("Source %d") % row.pk,
    ),
)
watch(ReportMail, _setting("report-mail", _("Mailed report"), "frequency recipients", subject=lambda row: ""))
watch(Webhook, _setting("webhook", _("Webhook"), "name events collection is_paused", hidden="url sealed_secret"))
