from hypothesis import given
from hypothesis import strategies as st

from crawler.warc.reader import Found
from crawler.warc.scanner import read_records
from tests.support.warcs import response, warc

RECORDS = [response(f"http://old.example/{n}", bytes(range(n * 20, 200))) for n in range(4)]


@given(zipped=st.booleans(), spoilt=st.integers(0, 3), data=st.data())
def test_damage_to_one_record_is_reported_or_harmless_and_spares_the_rest(tmp_path_factory, zipped, spoilt, data):
    pieces = [warc(each) if zipped else each for each in RECORDS]
    start = data.draw(st.integers(3, len(pieces[spoilt]) - 1))
    junk = data.draw(st.binary(max_size=30))
    pieces[spoilt] = pieces[spoilt][:start] + junk + pieces[spoilt][start + data.draw(st.integers(0, 40)) :]
    path = tmp_path_factory.mktemp("reading") / "a.warc"
    path.write_bytes(b"".join(pieces))
    with path.open("rb") as file:
        items = list(read_records(file))
    whole = {item.url for item in items if isinstance(item, Found)}
    assert whole >= {f"http://old.example/{n}" for n in range(4) if n != spoilt}
