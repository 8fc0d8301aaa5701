import pytest
from django.urls import reverse

from collection.forms.profiles import ProfileForm
from collection.profiles import SHORTCUTS, Profile
from collection.profiles.descriptions import describe
from crawler.rules import make_rule

FULL = Profile(
    "domain",
    3,
    True,
    [make_rule("exclude", "pattern", r"\?sort="), make_rule("include", "host", "blog.example.net")],
    "ignore",
    "The owner agreed",
    500,
    5_000_001,
    1.5,
    0,
)


def submitted(changes, **options):
    """As a browser without scripts sends the form."""
    values = {bound.name: bound.value() for bound in ProfileForm(**options)} | changes
    data = {f"profile-{name}": str(value) for name, value in values.items() if value is not None and value is not False}
    return ProfileForm(data, **options)


def profile_from(changes, **options):
    form = submitted(changes, **options)
    assert form.is_valid(), form.errors
    return form.profile()


def test_saving_an_untouched_form_changes_nothing():
    assert profile_from({}, profile=FULL) == FULL
    assert profile_from({}, default=FULL) is None
    assert profile_from({"shortcut": ""}, profile=FULL, default=Profile()) is None


@pytest.mark.parametrize("name", SHORTCUTS)
def test_a_shortcut_sets_the_shape_and_keeps_the_rest(name):
    assert profile_from({"shortcut": name}, profile=FULL) == SHORTCUTS[name].applied_to(FULL)


def test_fields_that_were_changed_beat_the_shortcut():
    chosen = profile_from({"depth": 2, "exclude_hosts": "www.Shop.example.org, ads.example"}, default=Profile())
    assert (chosen.depth, [rule["value"] for rule in chosen.rules]) == (2, ["shop.example.org", "ads.example"])


def test_advanced_settings_are_kept_from_those_who_may_not_set_them():
    changes = {"robots": "obey", "delay": 9, "exclude_patterns": "", "max_megabytes": 1}
    assert profile_from(changes, profile=FULL, advanced=False) == FULL


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"robots": "ignore"}, "robots_reason"),
        ({"exclude_patterns": "("}, "exclude_patterns"),
        ({"include_hosts": "nowhere"}, "include_hosts"),
        ({"max_urls": 0}, "max_urls"),
        ({"delay": "nan"}, "delay"),
    ],
)
def test_an_error_stands_beside_its_field(changes, field):
    assert list(submitted(changes).errors) == [field]


def test_a_profile_is_read_back_in_plain_words():
    assert describe(FULL, "http://www.news.example.org/", with_reason=True) == (
        "Capture everything on example.org and its subdomains, to a depth of 3 levels, and each outside page that it "
        "links to. Also follow links to blog.example.net. Leave out addresses that match “\\?sort=”. Ignore robots.txt "
        "(The owner agreed). Stop after 500 URLs, 4.8\xa0MB or 1.5 hours. Pause for 0 s between requests."
    )
    assert describe(Profile(), "https://x.com/quill/") == (
        "Capture the account x.com/quill, and not the rest of X (Twitter)."
    )
    assert describe(Profile("directory"), "http://a.example/b/c.html") == "Capture everything under a.example/b/."


def test_the_sentence_follows_the_form_and_stays_text(cast):
    data = {"url": "quill.example", "profile-shortcut": "one-level", "profile-exclude_patterns": "<b>"}
    said = cast.client("nominator").post(reverse("collection:profile_sentence"), data).text
    assert "on quill.example, to a depth of 1 level" in said and "&lt;b&gt;" in said
