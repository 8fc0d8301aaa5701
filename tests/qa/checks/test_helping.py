from acquisition.models import Capture
from qa.checks import runner
from qa.models import Check
from tests.support import make
from tests.testweb.casebook import page


def test_a_command_helps_only_with_its_own_checks_and_only_if_they_are_many(collection, web, monkeypatch):
    monkeypatch.setattr(runner, "WORTH_A_HAND", 2)
    ids = [make.capture(make.approved_site(collection, web({"/": page("Quagga")}).url())).pk for _site in range(3)]
    assert not runner.lend_a_hand(Capture.objects.filter(pk=ids[0]))
    assert runner.lend_a_hand(Capture.objects.filter(pk__in=ids[:2]))
    assert list(Check.objects.filter(is_due=True).values_list("pk", flat=True)) == ids[2:]
