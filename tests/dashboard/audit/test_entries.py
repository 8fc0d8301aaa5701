"""What gets into the audit log, and what must not."""

import ast
import re
from datetime import date

import pytest
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import IntegrityError, connection, transaction
from django.forms import ModelForm
from django.test.utils import CaptureQueriesContext
from django.urls import get_resolver, reverse

from access.models import Level
from access.policy import launches, permissions, takedowns, withholding
from acquisition.captures.deletion import delete_captures
from acquisition.models import WarcFile
from acquisition.pulls import orders as pulls
from acquisition.pulls.server import Login
from acquisition.schedule.alerts import name_recipients
from catalog.drill.layouts import Level as LayoutLevel
from catalog.drill.layouts import set_layout
from collection import buckets, lifecycle
from collection.accounts import groups, invitations, passwords, people, second_factor, tokens
from collection.accounts.sign_in_links import sign_in_link
from collection.audit import floods
from collection.audit.watching import watches
from collection.models import AuditEntry, Site, StartSettings
from collection.profiles import rules
from collection.sites import credentials, edits, merge, states
from collection.timeline import AUDITED
from core.web.merging_form import MergingForm
from dashboard.audit.environment import record_environment
from notification.responses import answers, blankets
from preservation.erasure import orders
from preservation.stores.rounds import look_after_stores
from preservation.wasapi.files import address_of
from qa.review.policies import set_policy
from tests.support import make
from tests.support.needs import ROOT
from tests.support.warcs import imported, response, warc
from webhooks import actions as webhooks

SECRET = "Tr0ub4dor-and-three"


def whole_log():
    return str(list(AuditEntry.objects.values_list()))


def logged_by(action):
    last = AuditEntry.objects.order_by("pk").last()
    action()
    return list(AuditEntry.objects.filter(pk__gt=last.pk if last else 0).order_by("pk"))


@pytest.mark.both_databases
def test_each_kind_of_action_is_logged_with_its_values(collection, cast):
    boss, user = cast.user("administrator"), cast.user("reviewer")
    site, other = (make.approved_site(collection, f"http://{name}.example/") for name in "ab")
    ids, sites = [site.pk], Site.objects.filter(pk=site.pk)
    imported(collection, warc(response("http://a.example/")))
    capture = site.captures.get(imports__isnull=False)
    daily = collection.buckets.get(slug="daily")
    login = Login("us", SECRET)

    def rename():
        user.email = "new@library.example"
        people.save_details(user)

    def new_password():
        user.set_password(SECRET)
        user.save()

    def take_down():
        takedowns.take_down(collection, boss, url="http://a.example/x", reason=SECRET)

    def blanket():
        blankets.add_blanket(collection, boss, domain="gov.example", answer="granted", source="Act 4")

    def hook():
        webhooks.add_webhook("Catalogue", f"https://hooks.example/{SECRET}", ["capture.failed"])

    def copy():
        lifecycle.create_collection("twin", copy_of=collection, with_people=True)

    cases = [
        (rename, "person account-changed", "e-mail address: new@library.example (was reviewer@library.example)"),
        (new_password, "person account-changed", "password changed"),
        (lambda: passwords.reset_link(user), "person password-link", "reviewer"),
        (lambda: sign_in_link(user), "person sign-in-link", "reviewer"),
        (lambda: second_factor.renew_recovery_codes(user), "person recovery-codes", "reviewer"),
        (lambda: invitations.invite("n@a.example", boss, is_administrator=True), "person invitation-added", "Admin"),
        (lambda: people.set_roles(user, collection, ["curator"]), "role role-removed", "name was QA reviewer"),
        (lambda: people.add_roles(user, collection, ["partner", "curator"]), "role role-added", "name: Partner"),
        (lambda: people.set_administrator(user, True), "role administrator-changed", "yes (was no)"),
        (lambda: groups.add_group_role("staff", "curator", collection), "role group-role-added", "staff"),
        (copy, "role role-added", "reviewer"),
        (lambda: tokens.create_token(user, "bot", collections=[collection]), "token token-added", "Test Election"),
        (lambda: name_recipients(collection, [user]), "setting alert-recipient-added", "reviewer"),
        (lambda: people.set_active(user, False), "token token-removed", "name was bot"),
        (lambda: second_factor.set_required(True), "setting sign-in-policy-changed", "yes (was no)"),
        (lambda: lifecycle.update_collection(collection, boss, title="V"), "setting collection-changed", "V (was Test"),
        (lambda: buckets.add_bucket(collection, "Noon", "0 12 * * *"), "setting bucket-added", "0 12 * * *"),
        (lambda: rules.add_rules(None, "exclude", "host", ["ads.example"], boss), "setting rule-added", "ads.example"),
        (lambda: rules.remove_rules(rules.ListedRule.objects.all()), "setting rule-removed", "ads.example"),
        (lambda: set_policy(collection, rate=50), "setting quality-changed", "verification rate (%): 50"),
        (lambda: set_layout(LayoutLevel(collection), [], [], 7), "setting layout-added", "results on a page: 7"),
        (lambda: edits.set_bucket(sites, daily, boss), "setting site-changed", "frequency: Daily"),
        (lambda: edits.edit(site, {"bucket": None}, {}, boss), "setting site-changed", "frequency: none (was Daily)"),
        (lambda: credentials.set_password(site, "us", SECRET, boss), "setting password-set", "a.example"),
        (lambda: pulls.request_pull(collection, pulls.ARCHIVE_IT, login, boss), "setting pull-requested", "login"),
        (lambda: permissions.set_policy(collection, boss, "opt-in"), "access policy-changed", "(was Open"),
        (lambda: permissions.set_policy(collection, boss, "opt-in", notice_days=5), "access policy-changed", "was 30"),
        (lambda: launches.launch(collection, boss), "access policy-changed", "launched: 2"),
        (lambda: permissions.record_answer(ids, "refused", boss), "access permission-changed", "answer: Refused"),
        (lambda: permissions.record_answer(ids, "granted", boss), "access permission-changed", "(was Refused)"),
        (lambda: permissions.set_override(ids, Level.STAFF, SECRET, boss), "access permission-changed", "Staff only"),
        (lambda: permissions.set_embargo(ids, boss, until=date(2999, 1, 1)), "access permission-changed", "2999"),
        (hook, "setting webhook-added", "Catalogue"),
        (lambda: webhooks.delete_webhook(webhooks.Webhook.objects.get()), "setting webhook-removed", "Catalogue"),
        (take_down, "access takedown-added", "http://a.example/x"),
        (lambda: takedowns.lift(collection.takedowns.get(), boss), "access takedown-changed", "lifted: 2"),
        (blanket, "access blanket-added", "gov.example"),
        (lambda: blankets.withdraw(collection.blankets.all(), boss), "access blanket-changed", "withdrawn: 2"),
        (lambda: withholding.set_withheld(capture, True, SECRET, boss), "access withheld", "a.example"),
        (lambda: call_command("publish", collection="vote"), "access published", "a.example"),
        (
            lambda: delete_captures(site.captures.all(), SECRET, boss),
            "erasure capture-deleted",
            "a.example",
        ),
        (lambda: merge.merge_sites(other, site, boss), "setting merged", "b.example"),
        (lambda: states.deactivate(sites, boss, SECRET), "setting deactivated", "a.example"),
    ]
    for action, code, words in cases:
        entries = [(f"{each.kind} {each.action}", f"{each.text} {each.subjects}") for each in logged_by(action)]
        assert any(found == code and words in text for found, text in entries), (code, words, entries)
    assert SECRET not in whole_log() and user.password not in whole_log()


def test_what_changes_nothing_or_is_rolled_back_is_not_logged(collection, cast, reader):
    user = cast.user("curator")
    User.objects.filter(pk=user.pk).update(password=make_password(SECRET, "short"))  # Django will store it anew

    def nothing():
        people.add_roles(user, collection, ["curator"])
        lifecycle.update_collection(collection, user, title=collection.title)
        with transaction.atomic():
            people.set_administrator(user, True)
            transaction.set_rollback(True)
        assert User.objects.get(pk=user.pk).check_password(SECRET)

    assert logged_by(nothing) == []


# These are routine work, or are logged through a watched row, or in other words.
NOT_TAKEN_FROM_THE_TIMELINE = """
    active-site admitted advice alert-dismissed answered automatic-notice bounce capture-deleted capture-exclusion
    capture-failed capture-imported capture-requested capture-retried capture-stopped closed contact contacts described
    edited file-damaged file-repaired finding-accepted finding-unaccepted frequency launch link-closed live-check merged
    merged-in nominated notice-again notice-cancelled notice-logged notice-refused notice-sent notice-unknown
    patch-requested patched policy priority problem-closed problem-reported producer-merged profile reappraised
    record-edited record-imported referral-closed referred renamed repair-forgotten repair-full repair-on reply
    reply-closed request-started request-stopped review-assigned reviewed risk risk-seen round rule-adopted sampled
    seconded sign-in-failed sign-in-tried succeeds successor takedown takedown-requested test-discarded test-kept
    letter-language
    test-requested unreachable window-chosen window-left withdrawn bucket-handed-over bucket-taken-back withheld
"""


def test_someone_has_decided_for_each_kind_on_the_timeline_whether_it_is_logged():
    kinds = set()
    for app in ("access", "acquisition", "appraisal", "catalog", "collection", "notification", "preservation", "qa"):
        sources = (path.read_text() for path in (ROOT / app).rglob("*.py"))
        for tree in (ast.parse(source) for source in sources if re.search(r"\bnote\(", source)):
            calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call) and len(node.args) > 3)
            given = [call.args[2] for call in calls if ast.unparse(call.func).endswith("note")]
            kinds |= {kind.value for kind in given if isinstance(kind, ast.Constant)}
    assert "published" in kinds
    assert kinds - set(AUDITED) - set(NOT_TAKEN_FROM_THE_TIMELINE.split()) == set()


def test_each_field_that_a_form_of_settings_edits_is_watched():
    assert get_resolver().url_patterns  # which loads every form
    forms = [form for form in MergingForm.__subclasses__() if issubclass(form, ModelForm)]
    assert len(forms) > 15
    for form in forms:
        model = form._meta.model
        edited = set(form.base_fields) & {field.name for field in model._meta.concrete_fields}
        assert edited - {name for watch in watches.get(model, ()) for name in watch.fields} == set(), form


def test_a_bulk_action_takes_the_same_queries_and_names_every_site(collection):
    sites = [make.approved_site(collection, f"http://s{number}.example/") for number in range(8)]
    counts = []
    for some in (sites[:2], sites[2:]):
        with CaptureQueriesContext(connection) as queries:
            permissions.record_answer([site.pk for site in some], "granted", None)
        counts.append(len(queries))
    assert counts[0] == counts[1]
    entry = AuditEntry.objects.latest("pk")
    assert entry.subjects.splitlines() == [f"{site.url} (site {site.pk})" for site in sites[2:]]
    assert (entry.by, entry.collection) == ("gleanery", "vote")
    assert entry.changes["answer"] == {"old": "", "new": "Public access granted"}


def test_an_entry_says_who_acted_and_from_where(collection, cast, reader, settings):
    site = make.approved_site(collection)
    curator = cast.user("curator")
    cast.api("curator").patch(
        "/api/v1/collections/vote/", {"title": "New"}, "application/json", REMOTE_ADDR="192.0.2.7"
    )
    entry = AuditEntry.objects.latest("pk")
    assert (entry.by, entry.user_id, entry.address) == ("token", curator.pk, "192.0.2.7") and "“tests”" in entry.via

    cast.client("curator").get(reverse("site_list", args=["vote"]), {"export": "csv"}, HTTP_X_FORWARDED_FOR="192.0.2.9")
    entry = AuditEntry.objects.latest("pk")
    assert (entry.by, entry.who, entry.address, entry.collection) == ("person", "curator", "127.0.0.1", "vote")

    notice = answers.log_contact(site, curator, channel="post", address="1 Example Street")
    answers.answer_as_owner(notice, [site.pk], [answers.OwnerAnswer([site.pk], "refused")])
    entry = AuditEntry.objects.filter(text__contains="Refused").get()
    assert (entry.by, entry.via) == ("owner", f"notice {notice.pk}") and notice.token not in whole_log()


def test_sign_ins_and_failures_are_logged_without_what_was_typed(cast, reader):
    user = cast.user("curator")
    user.set_password(SECRET)
    user.save()

    def visit():
        for name, password in (SECRET, "x"), ("curator", "wrong"), ("curator", SECRET):
            reader.post(reverse("collection:sign_in"), {"username": name, "password": password})
        reader.post(reverse("collection:sign_out"))
        reader.get("/api/v1/sites/", headers={"authorization": f"Token {SECRET}"})

    assert [(entry.action, entry.by, entry.subjects) for entry in logged_by(visit)] == [
        ("sign-in-failed", "visitor", "A name that has no account"),
        ("sign-in-failed", "visitor", "curator"),
        ("signed-in", "person", "curator"),
        ("signed-out", "person", "curator"),
        ("token-refused", "visitor", ""),
    ]
    assert SECRET not in whole_log()


@pytest.mark.both_databases
def test_a_flood_is_counted_and_hides_no_try_at_an_account(cast, reader, monkeypatch):
    monkeypatch.setattr(floods, "MAX_FOR_EACH", 2)
    monkeypatch.setattr(floods, "MAX_IN_ALL", 5)
    cast.user("curator")
    failures = AuditEntry.objects.filter(kind="failure").order_by("pk")
    for number in range(20):
        reader.get("/api/v1/sites/", headers={"authorization": "Token no"}, REMOTE_ADDR=f"192.0.2.{number // 4}")
    assert [entry.address[-1] for entry in failures] == list("00112")
    for _try in range(3):
        reader.post(reverse("collection:sign_in"), {"username": "curator", "password": "wrong"})
    assert failures.filter(subjects="curator").count() == 2
    (summary,) = logged_by(floods.record_overflows)
    assert summary.text.endswith(": 16") and logged_by(floods.record_overflows) == []


def test_downloads_and_exports_are_logged_and_an_erasure_leaves_nothing(collection, cast, reader, tmp_path):
    make.approved_site(collection, "http://a.example/")
    imported(collection, warc(response("http://a.example/"), response("http://a.example/p", b"<title>Quagga</title>")))
    api, address = cast.api("administrator"), address_of(WarcFile.objects.get())

    def fetch():
        api.head(address)
        for part in ("0-9", "10-19"):
            assert api.get(address, headers={"range": f"bytes={part}"}).status_code == 206
        cast.client("administrator").get(reverse("site_list", args=["vote"]), {"export": "csv", "q": "Quagga"})
        call_command("export", "mods", collection="vote", out=tmp_path / "mods.xml")

    assert [(entry.action, entry.collection) for entry in logged_by(fetch)] == [
        *(("downloaded", "vote"), ("downloaded", "vote"), ("exported", "vote"))
    ]

    def erase():
        erasure = orders.order_erasure(orders.draft(["http://a.example/p"], "About Quagga"), None)
        look_after_stores()
        orders.lift(erasure, None)

    entries = [(entry.action, list(entry.changes)) for entry in logged_by(erase)]
    assert entries == [
        *(("erasure-added", []), ("erased", [])),
        *(("erasure-changed", ["finished_at"]), ("erasure-changed", ["lifted_at"])),
    ]
    assert "Quagga" not in whole_log() and "a.example/p" not in whole_log()


def test_a_start_with_other_settings_is_logged_without_secrets(db):
    first = {"GLEANERY_READING_ROOM": "192.0.2.0/24", "EMAIL_URL": f"smtp://u:{SECRET}@a", "GLEANERY_NEW": SECRET}
    record_environment("serve", first | {"HOME": "/"})
    assert logged_by(lambda: record_environment("serve", first)) == []
    second = {"GLEANERY_READING_ROOM": "0.0.0.0/0", "EMAIL_URL": f"smtp://u:{SECRET}2@a"}
    (entry,) = logged_by(lambda: record_environment("serve", second))
    assert entry.changes == {
        "EMAIL_URL": {"old": None, "new": None},
        "GLEANERY_NEW": {"old": "set", "new": ""},
        "GLEANERY_READING_ROOM": {"old": "192.0.2.0/24", "new": "0.0.0.0/0"},
    }
    assert SECRET not in whole_log() + str(list(StartSettings.objects.values_list()))


@pytest.mark.both_databases
def test_the_database_refuses_to_change_an_entry_which_outlasts_its_person_and_collection(collection, cast):
    cast.client("curator").get(reverse("site_list", args=["vote"]), {"export": "csv"})
    entries, table = AuditEntry.objects.filter(kind="export"), AuditEntry._meta.db_table
    whole = f"REPLACE INTO {table} SELECT * FROM {table}" if connection.vendor == "sqlite" else f"TRUNCATE {table}"
    for change in (lambda: entries.update(text=""), entries.delete, lambda: connection.cursor().execute(whole)):
        with pytest.raises(IntegrityError, match="cannot be changed"), transaction.atomic():
            change()
    cast.user("curator").delete()
    collection.delete()
    assert (entries.get().who, entries.get().collection) == ("curator", "vote")
    assert AuditEntry.objects.filter(action__in=["account-removed", "collection-removed"]).count() == 2
