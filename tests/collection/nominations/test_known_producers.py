"""Nominations for a producer, or a site, that the collection knows."""

import pytest

from collection import lifecycle
from collection.models import Contact, Nomination, Producer, PublicForm, Site
from collection.nominations import decisions
from collection.nominations.proposals import Proposal
from collection.schema.values import Schema, stored_values
from collection.sites.producers import add_producer, rename_producer
from tests.support import make
from tests.support.forms import confirm, question_of

FORM = "/staff/collections/vote/nominate/"


def listed(collection, name, **texts):
    schema = Schema(collection)
    kind = schema.producer_type("candidate")
    values = {schema.field(kind, key): schema.read(schema.field(kind, key), text) for key, text in texts.items()}
    return add_producer(collection, name, kind, values)


def nominate_publicly(collection, reader, /, **data):
    form, _new = PublicForm.objects.get_or_create(collection=collection, is_on=True)
    return reader.post(form.get_absolute_url(), {"url": "quill.example"} | data, follow=True)


@pytest.mark.both_databases
def test_a_public_nomination_goes_to_the_listed_producer(collection, reader):
    ada = listed(collection, "QUILL, Ada")
    nominate_publicly(collection, reader, name="Ada Quill")
    assert list(Producer.objects.all()) == [ada] == [Site.objects.get().producer]


def test_a_partners_nomination_goes_to_the_namesake_whose_values_fit(collection, cast):
    listed(collection, "Ada Quill", district="1")
    second = listed(collection, "Ada Quill", district="2")
    sent = {"collection": "vote", "name": "Ada Quill", "producer_type": "candidate"}
    for url, values in (("two.example", {"district": "2"}), ("three.example", {"district": "3"}), ("any.example", {})):
        cast.api("partner").post("/api/v1/nominations/", sent | {"url": url, "values": values}, "application/json")
    assert [site.short_url for site in second.sites.all()] == ["two.example"]
    assert Producer.objects.count() == 4


def test_a_nomination_adds_nothing_to_a_collected_producer_and_titles_join_nobody(collection):
    ada = make.approved_site(collection, "http://a.example/", "Ada Quill", "candidate").producer
    assert make.nominated_site(collection, "http://b.example/", "Ada Quill").producer == ada
    assert make.nominated_site(collection, "http://c.example/", "Ada Quill", "candidate", district="2").producer != ada
    home = make.nominated_site(collection, "http://d.example/", "Home").producer
    assert make.nominated_site(collection, "http://e.example/", "Home").producer != home


def test_staff_can_say_that_it_is_a_new_producer(collection, cast):
    ada = listed(collection, "Ada Quill")
    cast.client("nominator").post(FORM, {"url": "a.example", "name": "Ada Quill"})
    cast.client("nominator").post(FORM, {"url": "b.example", "name": "Ada Quill", "producer": "new"})
    assert [site.producer == ada for site in Site.objects.order_by("url")] == [True, False]


def test_a_value_that_differs_from_the_producers_is_not_dropped(collection, cast):
    ada = listed(collection, "Ada Quill", district="1")
    sent = {"url": "a.example", "producer": ada.pk, "producer_type": ada.type_id, "field_district": "2"}
    page = cast.client("nominator").post(FORM, sent)
    assert "Ada Quill is listed with “1”" in page.context["form"].errors["field_district"][0]
    assert not Site.objects.exists()
    assert list(stored_values(ada).values()) == [["1"]]


def test_a_wrong_match_is_undone_on_the_review_page(collection, cast):
    ada = listed(collection, "Ada Quill")
    page = make.nominated_site(collection, name="Ada Quill").nominations.get().get_absolute_url()
    assert "No, it is someone else" in cast.client("curator").get(page).text
    cast.client("curator").post(page, {"action": "separate"})
    assert not ada.sites.exists()
    assert Site.objects.get().producer.name == "Ada Quill"


@pytest.mark.both_databases
def test_a_known_producer_gains_a_nominations_contacts_only_on_approval(collection, cast):
    ada = make.approved_site(collection, name="Ada Quill").producer
    cast.client("nominator").post(FORM, {"url": "b.example", "producer": ada.pk, "contact_email": "who@b.example"})
    chosen = Nomination.objects.filter(site__url__contains="b.example")
    assert "who@b.example" in cast.client("curator").get(chosen.get().get_absolute_url()).text
    assert "who@b.example" not in cast.client("reviewer").get(chosen.get().get_absolute_url()).text
    decisions.reject(chosen, None, "Not hers")
    assert not ada.contacts.exists()
    decisions.reconsider(chosen, None)
    decisions.approve(chosen, None)
    assert [contact.address for contact in ada.contacts.all()] == ["who@b.example"]


def test_a_rejected_nomination_takes_its_contacts_from_a_producer_that_another_has_joined(collection):
    contact = Contact(address="who@a.example", source="Nomination")
    first = decisions.nominate(collection, Proposal("http://a.example/", "Ada Quill", contacts=[contact]), None)
    decisions.nominate(collection, Proposal("http://b.example/", producer=first.site.producer), None)
    decisions.reject(first.site.nominations.all(), None, "A fake")
    assert not Contact.objects.exists()


@pytest.mark.both_databases
@pytest.mark.parametrize("way", ["public", "staff", "partner"])
def test_a_repeat_nomination_of_a_rejected_site_comes_to_the_queue(collection, cast, reader, way):
    site = make.nominated_site(collection, "http://quill.example/")
    decisions.reject(site.nominations.all(), None, "Not standing")
    sent = {"collection": "vote", "url": "quill.example", "name": "Ada Quill", "reason": "She stands now"}
    for _twice in range(2):
        if way == "public":
            nominate_publicly(collection, reader, **sent)
        else:
            client, page = (
                (cast.api(way), "/api/v1/nominations/") if way == "partner" else (cast.client("nominator"), FORM)
            )
            client.post(page, sent)
    again = Nomination.objects.get(state="pending", site=site, site__state="nominated")
    page = cast.client("curator").get(again.get_absolute_url()).text
    assert all(words in page for words in ("She stands now", "Producer: Ada Quill", "Not standing"))


def test_a_program_that_repeats_its_own_rejected_nomination_changes_nothing(collection, cast):
    sent = {"collection": "vote", "url": "quill.example"}
    cast.api("partner").post("/api/v1/nominations/", sent)
    decisions.reject(Nomination.objects.all(), None, "No")
    assert cast.api("partner").post("/api/v1/nominations/", sent).json()["state"] == "rejected"


def test_a_closed_collection_approves_nothing(collection, cast):
    nomination = make.nominated_site(collection).nominations.get()
    lifecycle.close(collection, None)
    page = cast.client("curator").post(nomination.get_absolute_url(), {"action": "approve"}, follow=True)
    assert "Reopen it to approve" in page.text
    assert cast.api("curator").post(f"/api/v1/nominations/{nomination.pk}/approve/").status_code == 400
    assert Site.objects.get().state == "nominated"


def test_a_decision_names_what_it_left_alone(collection, cast):
    done = make.approved_site(collection, "http://a.example/", "Ada").nominations.get().pk
    waiting = make.nominated_site(collection, "http://b.example/").nominations.get().pk
    sent = {"action": "approve", "id": [done, waiting]}
    page = cast.client("curator").post("/staff/collections/vote/nominations/?state=", sent, follow=True)
    assert "Left as they were: Ada (approved)" in page.text
    sent = {"collection": "vote", "decision": "approve", "nominations": [done]}
    assert cast.api("curator").post("/api/v1/nominations/decide/", sent).json()["left_alone"] == [done]


def test_renaming_back_leaves_the_present_name_out_of_the_former_ones(collection):
    ada = listed(collection, "Ada Quill")
    for name in ("Ada Reed", "Ada Quill"):
        rename_producer(ada, name, None)
    assert [former.name for former in ada.former_names.all()] == ["Ada Reed"]


def test_removing_producers_names_them_and_asks(collection, cast):
    ids = [listed(collection, "Nemo").pk, make.approved_site(collection, name="Ada").producer_id]
    page = cast.client("curator").post("/staff/collections/vote/producers/", {"id": ids})
    assert "To be removed (1) Nemo Kept, because they have had a site (1) Ada" in question_of(page)
    assert Producer.objects.count() == 2
    confirm(page)
    assert Producer.objects.get().name == "Ada"
