import pytest

from tests.appraisal.steps import without_pauses


@pytest.fixture
def collection(collection):
    return without_pauses(collection)
