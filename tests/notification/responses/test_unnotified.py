"""Staff hear of the owners who are still to be told."""

import pytest
from django.utils.formats import date_format

from access.policy.permissions import record_answer, set_policy
from access.policy.rules import today
from notification.outgoing.sender import send_due
from tests.dashboard.test_next_steps import todo_items
from tests.notification.steps import owned_site, release

NOTICES = "/staff/collections/vote/notices/"


@pytest.mark.parametrize(("policy", "told"), [("open", 0), ("opt-out", 1), ("opt-in", 1), ("legal-deposit", 0)])
def test_owners_are_to_be_told_where_the_policy_keeps_their_sites_closed(collection, cast, policy, told):
    set_policy(collection, None, policy)
    owned_site(collection, "one.example", "owner@one.example")
    assert len(todo_items(cast, "acquisition", "told")) == told and not todo_items(cast, "cataloguer", "told")


@pytest.mark.both_databases
def test_a_site_waits_for_notice_until_a_letter_really_goes_or_its_owner_answers(collection, cast):
    set_policy(collection, None, "opt-out")
    client = cast.client("curator")
    owned_site(collection, "written.example", "owner@written.example")
    assert "Write to the owner of 1 site" in client.get(NOTICES).text
    release(collection)
    assert not todo_items(cast, "curator", "told") and "Write to the owner" not in client.get(NOTICES).text
    send_due()  # to the outbox folder, which is no notice
    owned_site(collection, "unknown.example")
    record_answer([owned_site(collection, "answered.example").pk], "granted", None, source="A letter")
    (item,) = todo_items(cast, "curator", "told")
    assert item.text == "2 sites cannot open until their owners are told"
    listed = client.get(item.href).text
    assert "unknown.example" in listed and "answered.example" not in listed and "rounds/new/?outcome=untold" in listed
    assert date_format(today(), "j M Y") in client.get(NOTICES + "sites/?outcome=granted").text
