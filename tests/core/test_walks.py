import random

import pytest
from django.contrib.auth.models import User

from core.db import walks

pytestmark = pytest.mark.both_databases


@pytest.fixture
def people(db):
    chance = random.Random(1)
    names = [(chance.choice("abc"), chance.choice("xy")) for _ in range(40)]
    User.objects.bulk_create(User(username=str(n), first_name=a, last_name=b) for n, (a, b) in enumerate(names))
    return User.objects.all()


@pytest.mark.parametrize("order", [("first_name", "last_name", "pk"), ("-first_name", "last_name", "-pk")])
def test_a_walk_gives_each_row_once_and_in_order(people, order):
    wanted = list(people.order_by(*order))
    assert [one for batch in walks.in_batches(people.order_by(*order), 7) for one in batch] == wanted
    for first_step in (1, 5, 40, 41):
        ids = [row[-1] for step in walks.in_steps(people, order, first_step) for row in step]
        assert ids == [one.pk for one in wanted]
