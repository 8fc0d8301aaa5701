from acquisition.models import Resource
from core.locks import alone
from preservation import tasks
from preservation.erasure import orders
from preservation.models import Erasure
from tests.support.warcs import imported, response, warc


def test_content_is_hidden_at_once_while_another_erasure_is_being_cut_out(
    collection, monkeypatch, django_capture_on_commit_callbacks
):
    imported(collection, warc(response("http://old.example/"), response("http://old.example/a", b"Libel")))
    orders.order_erasure(orders.draft(["http://old.example/a"], "Case 7"), None)
    monkeypatch.setattr(tasks.finish_erasures, "delay", tasks.finish_erasures)
    with django_capture_on_commit_callbacks(execute=True), alone("erasing"):
        tasks.carry_out_erasures()
        assert Resource.objects.get().url == "http://old.example/"
        assert not Erasure.objects.get().finished_at
    assert Erasure.objects.get().finished_at
