"""Nominations for a producer that the collection knows."""

import pytest

from collection.models import Producer, PublicForm, Site
from collection.producers import add_producer
from collection.values import Schema, stored_values
from tests.support import make

FORM = "/staff/collections/vote/nominate/"


def listed(collection, name, **texts):
    schema = Schema(collection)
    kind = schema.producer_type("candidate")
    values = {schema.field(kind, key): schema.read(schema.field(kind, key), text) for key, text in texts.items()}
    return add_producer(collection, name, kind, values)


def nominate_publicly(collection, reader, **data):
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
