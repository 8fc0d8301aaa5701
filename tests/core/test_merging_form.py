import datetime

import pytest
from django import forms
from django.http import QueryDict
from django.test import RequestFactory

from core.web.confirmation import Group, Question, ask_first
from core.web.merging_form import MergingForm

STORED = {"name": "Old", "delay": 1.0, "day": datetime.date(2026, 1, 2), "open": True, "kinds": ["a"]}
AS_SENT = {"name": "Old", "delay": "1", "day": "2026-01-02", "open": "on", "kinds": "a"}
THEIRS = {"name": "Theirs", "delay": 0, "day": None, "open": False, "kinds": ["a", "b"]}


class Settings(MergingForm, forms.Form):
    name = forms.CharField()
    delay = forms.FloatField(required=False)
    day = forms.DateField(required=False)
    open = forms.BooleanField(required=False)
    kinds = forms.MultipleChoiceField(choices=[("a", "Apples"), ("b", "Beans")], required=False)


def sent(stored_now, **changes):
    data = QueryDict(mutable=True)
    data.update(AS_SENT | changes | {"seen": Settings(initial=STORED)["seen"].value()})
    return Settings(data, initial=stored_now)


@pytest.mark.parametrize("field", ["delay", "day", "open", "kinds"])
def test_a_field_left_alone_keeps_a_colleagues_change(field):
    form = sent(STORED | {field: THEIRS[field]}, name="Mine")
    assert form.is_valid()
    assert form.cleaned_data[field] == THEIRS[field]
    assert form.cleaned_data["name"] == "Mine"


def test_a_field_that_both_changed_quotes_the_colleague_and_a_second_save_replaces_it():
    form = sent(THEIRS, name="Mine", kinds="b")
    assert "“Theirs”" in form.errors["name"][0]
    assert "“Apples”, “Beans”" in form.errors["kinds"][0]
    again = Settings(form.data, initial=THEIRS)
    assert again.is_valid()
    assert (again.cleaned_data["name"], again.cleaned_data["delay"]) == ("Mine", 0)


def test_the_same_change_by_both_is_no_conflict():
    assert sent(THEIRS, name="Theirs").is_valid()


def test_a_yes_holds_only_for_the_plan_that_was_shown(db):
    def asked(names, answer):
        question = Question("Delete?", "For good.", "Delete", "/", [Group("Deleted", names)])
        return question.mark, ask_first(RequestFactory().post("/", {"confirmed": answer}), question)

    shown, page = asked(["<one>"], "")
    assert "&lt;one&gt;" in page.text
    assert asked(["<one>"], shown)[1] is None
    assert "has changed since you were asked" in asked(["<one>", "two"], shown)[1].text
