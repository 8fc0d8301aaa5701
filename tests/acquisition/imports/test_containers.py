"""Packages of packages and Zstandard files become captures like any others."""

import base64
import gzip
import io
import random
import resource
import zipfile

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from urllib3.response import zstd

from acquisition.imports.containers import Unpacker
from acquisition.imports.copies import ArchivePart
from acquisition.models import Resource, WarcFile
from catalog.fulltext.tasks import index_text
from catalog.records.publication import publish_collection
from crawler.warc.limits import Allowance
from crawler.warc.zstd import Break, unpack
from preservation.stores.rounds import look_after_stores
from tests.preservation.erasure.test_execution import OLD, SECRET, bodies, erase
from tests.preservation.packaging import exported, indexed_records
from tests.preservation.steps import files_holding
from tests.support import make
from tests.support.small_files import dictionary_frame, zipped
from tests.support.warcs import imported, response, warc

BODIES = {"": b"<title>Home</title><p>An okapi lives here.", "a": SECRET, "b": b"<p>B"}
RECORDS = [response(OLD + path, body) for path, body in BODIES.items()]
DICTIONARY = zstd.train_dict([response(f"{OLD}{n}", b"<p>Page %d" % n) for n in range(200)], 1024)
SKIPPABLE = b"\x50\x2a\x4d\x18\x04\0\0\0\x28\xb5\x2f\xfd"
# Two records, each packed by `zstd -19` as a frame of its own.
FROM_THE_PROGRAM = base64.b64decode(
    "KLUv/QRo/QkAhlNCIADzNis6JiRLpGEL3393iSJQlrD9poMmr8UvQoDq2f9eOgA2ADsAV2Vd1qWsalUCTiVQnKpSFWFQb+V1BFhf2QvPM4/mid"
    "GscFTPJDuv+B7JcrtJs5cgrkbSDWCbqBwyAXYkw9ddKJal/tF/JBORZF0sPfrjgd8ha3P5D9LsqFzq+2fqzc0Xc/hW6tZquhPN/lqR3WnSAZEU"
    "SReFaQb/Gx2ymGgwmmYJtke1bRRKstEui8aAIC7NxEEuRCRjDW6af/sXKqqnSRGkJwYvQf9tDy0EkRRJZtjJQB7JsZjFfjuXufjhY5mnHctoR3"
    "oAbFA7fxret6nBjhZEz4P2P/6Pjd47URzAdsJxjRQAXAXwDAABQOA9B/4yVkoiUWMlYw+vFjZjKFcc2+6Z7lJt+sjy64FuPTAlQoZwZq1VuhC3"
    "jjootS/9BGgFCgDW00IgAPM2KzomJEsIpT3Infvd3d2Ld1SEQ4CSB12EANWz/705ADgAPQBuUdb17hV4vZbnWm0It17CoKoU5Z1H8DTW4Xni0T"
    "wvijVG1SbZ+eZ7JMvtJsVeergKRVJgstl2uAQcWrAjGX7uQrEs84/+I5lB0ca6WHJyxwO/P9bi8h+kmLFZ6vtnZo2EpYmbpCqQ6qUkimL/rGH6"
    "BnbCcQsogiJLMFEM/jf6I9somOpqGUhlgMgol4Wl8VhcKnEfk0oSUWwZPGVwU/zbv1CrOpOiJ08MXnr+2wFQBEX20iPZ+cY8mtzYy16/ncNc/P"
    "AvTGe/MNqRGnBV70/D+zYz2NGCyHnQfsffIaGSRNEpMAUTAF0FgABght9z4C9jpSQSNVYy9npthRlDueLYts90n2oTSJaLHkjUA1MiZAhn1lql"
    "C+j/ktM="
)


def frames(pieces, dictionary=None):
    options = {zstd.CompressionParameter.checksum_flag: 1}
    return [zstd.compress(piece, options=options, zstd_dict=dictionary) for piece in pieces]


def wacz(content, name="data.warc.gz"):
    return zipped({f"archive/{name}": content, "datapackage.json": "{}"}, zipfile.ZIP_STORED)


WITH_DICTIONARY = b"".join(frames(RECORDS, DICTIONARY))
ZSTD = {
    "a frame for each record": b"".join(frames(RECORDS)),
    "one frame": b"".join(frames([b"".join(RECORDS)])),
    "several frames for a record": b"".join(frames(part for each in RECORDS for part in (each[:50], b"", each[50:]))),
    "skippable frames": b"".join(SKIPPABLE + each for each in frames(RECORDS)) + SKIPPABLE,
    "a dictionary": dictionary_frame(DICTIONARY.dict_content) + WITH_DICTIONARY,
    "a packed dictionary": dictionary_frame(*frames([DICTIONARY.dict_content])) + WITH_DICTIONARY,
}
MULTI = zipped({"1.wacz": wacz(warc(RECORDS[0])), "2.wacz": wacz(warc(*RECORDS[1:])), "datapackage.json": "{}"})
PACKAGES = {
    "two levels": MULTI,
    "three levels": zipped({"all/crawls.WACZ": MULTI}),
    "Zstandard inside": zipped({"1.wacz": wacz(ZSTD["a dictionary"], "data.warc.zst")}),
    "a zipped folder": zipped(
        {"c/a.warc": RECORDS[0], "c/b/b.wacz": wacz(warc(*RECORDS[1:])), "__MACOSX/c/._a.warc": "?", "c/a.cdx": "?"}
    ),
}


@pytest.mark.parametrize("form", [*ZSTD, *PACKAGES])
def test_each_form_is_imported_whole_and_stored_unchanged(collection, settings, form):
    content = (ZSTD | PACKAGES)[form]
    source = imported(collection, content, "any")
    assert (source.problems, bodies()) == ([], BODIES)
    kept = {path for path in settings.CAPTURES_DIR.rglob("*") if path.is_file()}
    assert kept == {settings.CAPTURES_DIR / name for name in [source.stored_as, *(f.name for f in source.files.all())]}
    assert (settings.CAPTURES_DIR / source.stored_as).read_bytes() == content


def test_a_file_from_the_zstd_program_replays(collection, replay):
    source = imported(collection, FROM_THE_PROGRAM, "zeno.warc.zst")
    publish_collection(collection, None)
    assert b"second" in make.body(replay.get("/web/2099id_/http://zst.example/b"))
    assert (source.record_count, str(source.files.get())) == (2, "zeno.warc.gz")


@pytest.mark.parametrize("content", [ZSTD["a packed dictionary"], MULTI], ids=["zst", "multi-wacz"])
def test_it_is_replayed_searched_handed_out_rebuilt_and_erased(collection, cast, replay, settings, tmp_path, content):
    original = settings.CAPTURES_DIR / imported(collection, content).stored_as
    publish_collection(collection, None)
    index_text()
    look_after_stores()
    Resource.objects.filter(url=f"{OLD}b").delete()
    call_command("rebuild_index", collection=collection.slug, stdout=io.StringIO())
    assert make.body(replay.get(f"/web/2002id_/{OLD}b")) == BODIES["b"]
    partner = cast.api("partner")
    assert [hit["url"] for hit in partner.get("/api/v1/search/pages/?q=okapi").json()["results"]] == [OLD]
    offered = partner.get("/wasapi/v1/webdata").json()["files"]
    assert b"".join(gzip.decompress(make.body(partner.get(f["locations"][0]))) for f in offered) == b"".join(RECORDS)
    assert {body for *_, body in indexed_records(exported("wacz", tmp_path / "a.wacz"))} == set(BODIES.values())
    assert erase(f"{OLD}a").finished_at and set(bodies()) == {"", "b"}
    assert not original.exists() and not files_holding(SECRET, settings.CAPTURES_DIR)


@pytest.mark.both_databases
def test_a_package_that_repeats_an_earlier_file_deep_inside_adds_it_once_and_is_erased_too(collection, settings):
    imported(collection, ZSTD["a dictionary"], "data.warc.zst")
    both = zipped({"1.wacz": wacz(ZSTD["a dictionary"], "data.warc.zst"), "c.warc": response(f"{OLD}c")})
    source = imported(collection, both)
    assert (source.record_count, WarcFile.objects.count()) == (1, 2)
    erase(f"{OLD}a")
    assert not default_storage.exists(source.stored_as) and set(bodies()) == {"", "b", "c"}


def test_an_erasure_finds_such_files_though_the_database_does_not_know_them(collection):
    names = [default_storage.save(f"imports/{n}/a", ContentFile(each)) for n, each in enumerate(PACKAGES.values())]
    names.append(default_storage.save("imports/z/a.warc.zst", ContentFile(ZSTD["a dictionary"])))
    other = default_storage.save("imports/y/a.warc.zst", ContentFile(*frames(RECORDS[:1])))
    assert erase(f"{OLD}a").finished_at
    assert list(filter(default_storage.exists, [*names, other])) == [other]


def test_each_part_knows_its_package(tmp_path):
    (path := tmp_path / "all.zip").write_bytes(zipped({"a.warc": RECORDS[0], "x/b.wacz": MULTI}))
    parts = Unpacker(ArchivePart(path, path.stat().st_size, "", "", ""), tmp_path / "out", lambda: None).parts()
    assert [part.package for part in parts] == ["", "x/b.wacz/1.wacz", "x/b.wacz/2.wacz"]


def test_a_broken_inner_package_costs_only_itself(collection):
    source = imported(collection, zipped({"1.wacz": MULTI[:-30], "2.wacz": wacz(warc(*RECORDS)), "3.wacz": zipped({})}))
    assert bodies() == BODIES and ["“1.wacz” cannot be unpacked" in line for line in source.problems] == [True]


def test_many_files_in_a_package_need_few_descriptors(collection):
    content = zipped({f"{n}.warc": response(f"{OLD}{n}") for n in range(40)})
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with open(__file__) as probe:
        resource.setrlimit(resource.RLIMIT_NOFILE, (probe.fileno() + 35, limits[1]))
    try:
        assert imported(collection, content).record_count == 40
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_a_damaged_frame_costs_only_its_record(collection):
    long = response(f"{OLD}long", random.Random(0).randbytes(400_000))
    one, two, three = frames([RECORDS[0], long, RECORDS[2]])
    source = imported(collection, one + two[:-1] + bytes([two[-1] ^ 1]) + three, "a.warc.zst")
    assert f"a.warc.zst cannot be unpacked at byte {len(one)} (" in source.problems[0] and set(bodies()) == {"", "b"}


def test_a_file_without_its_dictionary_is_refused_with_the_cause(collection):
    source = imported(collection, WITH_DICTIONARY, "a.warc.zst")
    assert source.state == "failed" and "Dictionary mismatch" in source.problems[0]


def test_a_long_record_is_copied_whole(collection):
    body = random.Random(0).randbytes(2_500_000)
    imported(collection, zstd.compress(RECORDS[0] + response(f"{OLD}film", body) + RECORDS[2]))
    assert bodies() == {"": BODIES[""], "film": body, "b": BODIES["b"]}


@pytest.mark.parametrize("form", ZSTD)
def test_no_cut_or_changed_byte_gives_wrong_content_unreported(form):
    content = ZSTD[form]
    rng = random.Random(form)
    for place in rng.sample(range(len(content)), 100):
        for spoilt in (content[:place], content[:place] + rng.randbytes(1) + content[place + 1 :]):
            blocks = list(unpack(io.BytesIO(spoilt), Allowance(0)))
            assert any(isinstance(block, Break) for block in blocks) or b"".join(RECORDS).startswith(b"".join(blocks))
