import pytest

from access.replay.old_addresses import new_path
from catalog.records.publication import publish_collection
from tests.support import make
from tests.support.stored import stored_capture

URL = "http://old.example/a%2Fb?c=d&e=http://f.example//g"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (f"/1234/20021105120000/{URL}", f"/web/20021105120000/{URL}"),
        (f"/all/2002/{URL}", f"/web/2002/{URL}"),
        (f"/org-7/200211051200007/{URL}", f"/web/20021105120000/{URL}"),
        (f"/1234/20021399/{URL}", f"/web/2002/{URL}"),
        (f"/1234/1/{URL}", f"/web/19910101000000/{URL}"),
        (f"/1234/3/{URL}", f"/web/{URL}"),
        (f"/1234/{URL}", f"/web/{URL}"),
        (f"/1234/*/{URL}", f"/web/*/{URL}"),
        (f"/1234/%2A/{URL}*", f"/web/*/{URL}"),
        (f"/1234/20020101000000*/{URL}", f"/web/2002*/{URL}"),
        (f"/1234/2002-2004*/{URL}", f"/web/2002*/{URL}"),
        (f"/1234/2002id_/{URL}", f"/web/2002id_/{URL}"),
        (f"/1234/2002im_/{URL}", f"/web/2002id_/{URL}"),
        (f"/1234/2002if_/{URL}", f"/web/2002/{URL}"),
        (f"/1234/timemap/link/{URL}", f"/web/timemap/link/{URL}"),
        ("/1234/2002/https:/old.example/", "/web/2002/https://old.example/"),
        ("/1234//2002//HTTPS%3A//old.example", "/web/2002/https://old.example"),
        ("/1234/2002/old.example:81/?a", "/web/2002/http://old.example:81/?a"),
        ("/1234/query?type=urlquery&url=old.example%2Fa", "/web/?url=old.example%2Fa"),
        ("/1234/2002/", ""),
        ("/2020/05/a-post/", ""),
    ],
)
def test_an_old_address_names_the_same_page_and_time(old, new):
    assert new_path(old) == new


def test_both_hosts_redirect_alike_whatever_is_held(collection, reader, replay, django_assert_num_queries):
    old = "/1234/2002id_/http://old.example/?a=b"
    stored_capture(make.approved_site(collection, "http://old.example/"), {"http://old.example/?a=b": "Hello"})
    with django_assert_num_queries(0):
        assert reader.get(old)["Location"] == replay.get(old)["Location"]
    assert replay.get(old, follow=True).status_code == 404
    publish_collection(collection, None)
    assert make.body(replay.get(old, follow=True)) == b"Hello"
    assert reader.get("/1234/nothing").status_code == replay.get("/1234/nothing").status_code == 404
