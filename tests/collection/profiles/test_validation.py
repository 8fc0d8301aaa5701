"""The form, the API and a seed list hold a profile to the same limits."""

import json

import pytest
from django.core.exceptions import ValidationError

from collection.api.profiles import ProfileSerializer
from collection.forms.profiles import ProfileForm
from collection.profiles import Profile
from collection.seedlists.capture_columns import profile_in


def hosts(action, count):
    return [{"action": action, "kind": "host", "value": f"h{n}.example", "source": "profile"} for n in range(count)]


def accepted_by_a_list(values):
    try:
        return bool(profile_in(json.dumps(values)))
    except ValidationError:
        return False


@pytest.mark.parametrize(
    ("values", "is_valid"),
    [
        ({"depth": 1000, "max_hours": 720, "delay": 0}, True),
        ({"depth": 1001}, False),
        ({"max_bytes": 10**15}, False),
        ({"engine": "steam"}, False),
        ({"robots": "ignore"}, False),
        ({"robots": "ignore", "robots_reason": "The owner agreed"}, True),
        ({"rules": hosts("include", 500) + hosts("exclude", 500)}, True),
        ({"rules": hosts("exclude", 501)}, False),
    ],
)
def test_all_three_agree(values, is_valid):
    typed = ProfileForm.values_of(Profile(**values)) | {"shortcut": "custom"}
    form = ProfileForm({f"profile-{name}": value for name, value in typed.items()})
    assert [form.is_valid(), ProfileSerializer(data=values).is_valid(), accepted_by_a_list(values)] == [is_valid] * 3
