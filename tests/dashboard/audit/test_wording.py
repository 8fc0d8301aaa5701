"""Entries name people and fields as the screens do."""

import re

from collection.accounts.first_administrator import first_administrator_token
from collection.audit.labels import label_of
from collection.audit.watching import watches
from collection.models import AuditEntry


def test_no_field_is_shown_by_its_raw_name():
    labels = [label_of(model(), name) for model, its in watches.items() for each in its for name in each.fields]
    assert "administrator" in labels
    assert not [label for label in labels if re.search(r"_|^is |^has | at$|superuser|\.$", label)]


def test_the_first_administrator_is_named_for_making_the_account(reader):
    password = "a long test password"
    link = f"/staff/first-administrator/{first_administrator_token()}/"
    reader.post(link, {"username": "ada", "password1": password, "password2": password})
    entries = AuditEntry.objects.exclude(kind="setting")
    assert {entry.action for entry in entries} >= {"account-added", "administrator-changed", "signed-in"}
    assert {entry.who for entry in entries} == {"ada"}
