import gzip
import io

from hypothesis import given
from hypothesis import strategies as st

from crawler.warc.reader import Records
from preservation.mets.markup import safe
from preservation.records import any_reply, usual_reply
from tests.support import warcs
from tests.testweb.wire import Reply

BODY = b"<title>A</title>\r\n\r\n" * 9
NAMES = st.sampled_from(["Server", "server", "Server ", " folded", "Last-Modified", "CONTENT-TYPE"])


@given(st.dictionaries(NAMES, st.text("a: é\n\r", max_size=4)), st.booleans(), st.booleans(), st.integers(0, 300))
def test_the_quick_reading_of_a_record_agrees_with_warcios(headers, chunked, zipped, most):
    coded = (
        {"sent": gzip.compress(BODY), "headers": headers | {"Content-Encoding": "gzip"}}
        if zipped
        else {"headers": headers}
    )
    block = Reply(BODY, chunked=chunked, **coded).encode()
    stored = warcs.warc(warcs.record("response", "http://a.example/", block, IP_Address="192.0.2.1"))
    quick = usual_reply(stored, most)
    assert quick == any_reply(next(Records(io.BytesIO(stored))), most) or (headers and quick is None)


def test_only_plain_text_goes_into_xml_unchanged():
    assert [char for char in map(chr, range(32, 127)) if safe(char) != char] == list("\"&'<>")
    assert safe("a\x08é") == "aé"
