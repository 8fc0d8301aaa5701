import pytest

from acquisition.worker.lessons import lessons_for
from tests.crawler.browsing import browsers  # noqa: F401
from tests.support import make
from tests.support.cast import make_collection
from tests.testweb.casebook import page


@pytest.mark.both_databases
@pytest.mark.usefixtures("browsers", "db")
def test_a_site_gets_the_lessons_of_its_last_capture(web):
    site = make.approved_site(make_collection(), web({"/": page("<p>Quagga<script>var x</script>")}).url())
    assert lessons_for([site.pk]) == {}
    capture = make.capture(site)
    assert lessons_for([site.pk])[site.pk]
    (capture.folder / "outcome.json").write_text("{")
    assert lessons_for([site.pk]) == {}
