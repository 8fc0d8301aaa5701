"""A profile takes a bare path as a running capture does."""

from collection.forms.profiles import ProfileForm

DATA = {"profile-shortcut": "site", "profile-exclude_prefixes": "/shop/", "profile-include_prefixes": " /a b/"}


def test_a_path_lies_on_the_sites_host():
    form = ProfileForm(DATA, url="https://www.penny.example/news/")
    assert form.is_valid()
    values = [rule["value"] for rule in form.profile().rules]
    assert values == ["https://www.penny.example/a%20b/", "https://www.penny.example/shop/"]


def test_a_profile_for_many_sites_says_what_to_type_instead():
    assert "as in example.org/shop/" in ProfileForm(DATA).errors["exclude_prefixes"][0]
