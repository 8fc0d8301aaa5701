"""What each release stored opens whole in this one. `keeping.py` made the archives."""

import json
import subprocess
import tarfile
from contextlib import closing

import psycopg2
import pytest
from lxml import etree

from crawler import VERSION
from tests.releases.keeping import FOLDER, contents_of
from tests.support.archive import Archive, query
from tests.support.needs import ROOT, program
from tests.support.servers import rows_of

STORED = sorted(path.name for path in FOLDER.glob("*.tar.xz"))
# Named in the stored replies. The server itself listens on a free port.
STORED_ORIGINS = {"GLEANERY_URL": "http://localhost:8000", "GLEANERY_REPLAY_URL": "http://127.0.0.1:8000"}
STATE = "SELECT count(*), (SELECT count(*) FROM django_migrations) FROM acquisition_resource"
REBUILD = """from catalog.fulltext import tasks; from catalog.fulltext.index import former
for _turn in range(3): tasks.index_text()
print(former.exists())"""  # the worker's own job
# Sentences that the API works out for each reply, and that have since been put more plainly. None of them is stored.
REWORDED = {
    "Apart from dates, counters and tokens, it holds just what the capture before it holds.": (
        "Apart from dates, counters and tokens, it is the same as the capture before it."
    ),
}


def lost(then, now, where=""):
    """Where `now` lacks something that `then` had. A later release may add fields."""
    if where.endswith("/mods/ 1") and then.startswith("<?xml"):
        return lost_elements(then, now, where)
    if isinstance(then, dict) and isinstance(now, dict):
        return [gap for key in then for gap in lost(then[key], now.get(key, "(absent)"), f"{where} {key}")]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [gap for at, pair in enumerate(zip(then, now, strict=True)) for gap in lost(*pair, f"{where} {at}")]
    return [] if then == now else [(where, then, now)]


def without_this_start(then, now):
    """Leave out what the audit log has noted since, which is the settings with which the test started the server."""
    if (log := "/api/v1/audit-entries/") not in then["api"]:
        return now
    status, body = now["api"][log]
    stored = body["results"][: then["api"][log][1]["count"]]
    added = body["results"][len(stored) :]
    assert {entry["kind"] for entry in added} == {"setting"}
    rows = now["rows"]
    rows = rows | {name: rows[name] - len(added) for name in ("collections.auditentry", "collections.startsettings")}
    return now | {"rows": rows, "api": now["api"] | {log: [status, body | {"count": len(stored), "results": stored}]}}


def is_upgraded_from_first_release(where, then, now):
    """Whether this difference is one that the upgrade from 0.1.0 is meant to make."""
    if where.endswith(" profile engine"):
        return (then, now) == ("plain", "automatic")  # nobody chose it. A capture's frozen settings stay as they were
    if where.endswith("?q=ferry 1 is_whole"):
        return now is False  # until the worker has rebuilt the index
    return isinstance(then, str) and REWORDED.get(then) == now


def lost_elements(then, now, where):
    """The elements of a MODS record that are gone. A later release may add others, and add attributes."""

    def elements(document):
        for each in etree.fromstring(document.encode()).iter("*"):
            yield (
                ([above.tag for above in each.iterancestors()], each.tag, (each.text or "").strip()),
                set(each.items()),
            )

    kept = list(elements(now))
    return [
        (where, what, "(absent)")
        for what, attributes in elements(then)
        if not any(what == other and attributes <= more for other, more in kept)
    ]


def check_index_is_rebuilt(archive, token):
    def found(word):
        reply = json.loads(
            archive.get(f"/api/v1/search/pages/?q={word}&page_size=100", Authorization=f"Token {token}").read()
        )
        return reply["is_whole"], {hit["url"] for hit in reply["results"]}

    is_whole, meanwhile = found("governor")
    assert meanwhile and not is_whole and found("govern*")[1] >= meanwhile >= found("title:governor")[1] > set()
    assert archive.run("shell", "-v0", "-c", REBUILD).stdout.strip() == "False"
    is_whole, afterwards = found("governors")
    assert is_whole and afterwards >= meanwhile


def check_way_back(archive, state, postgresql):
    """As docs/backups.md gives it."""
    (before,) = (archive.data / "before-upgrades").iterdir()
    assert str(before) in archive.log
    if not postgresql:
        assert query(before, STATE) == state
        return
    earlier = postgresql.new_database()
    subprocess.run([program("pg_restore"), "--no-owner", "--exit-on-error", "--dbname", earlier, before], check=True)
    assert rows_of(earlier, STATE) == state


def test_a_loss_is_noticed_and_an_addition_is_not():
    assert not lost({"a": [{"b": 1}]}, {"a": [{"b": 1, "c": 2}]})
    assert lost({"a": [{"b": None}]}, {"a": [{}]}) and lost([1, 2], [1]) and lost({"a": 1}, {"a": 2})
    less, more = (f"<?xml version='1.0'?><mods>{inside}</mods>" for inside in ("<a>1</a>", "<b/><a type='t'>1</a>"))
    assert not lost(less, more, "/mods/ 1") and len(lost(more, less, "/mods/ 1")) == 2


@pytest.mark.parametrize("release", sorted({"0.1.0", "0.2.0", VERSION}))
def test_both_set_ups_are_stored(release):
    assert {f"{release}-embedded.tar.xz", f"{release}-postgresql.tar.xz"} <= set(STORED)


@pytest.mark.parametrize("name", STORED)
def test_a_stored_archive_opens_whole(name, tmp_path, request):
    with tarfile.open(FOLDER / name) as tar:
        tar.extractall(tmp_path)
    expected, environment = json.loads((tmp_path / "expected.json").read_text()), {"PYTHONPATH": str(ROOT)}
    if (dump := tmp_path / "database.sql").exists():
        url = environment["DATABASE_URL"] = request.getfixturevalue("postgresql").new_database()
        with closing(psycopg2.connect(url)) as database, database:
            database.cursor().execute(dump.read_text())
    environment |= STORED_ORIGINS
    then = expected["contents"]
    is_first_release = name.startswith("0.1.0-")
    state = rows_of(url, STATE) if dump.exists() else query(tmp_path / "data/gleanery.sqlite3", STATE)

    with Archive(tmp_path, **environment) as archive:  # by the steps under "Upgrade" in docs/deployment.md
        archive.serve("web")  # and no worker, which would begin the crawls that have fallen due
        assert archive.get("/").status == 200
        now = without_this_start(then, contents_of(archive, expected["secrets"], expected["at"], list(then["api"])))
        assert "none is damaged" in archive.run("verify", "--no-repair").stdout
        if is_first_release:
            check_index_is_rebuilt(archive, expected["secrets"]["token"])

    assert len(then["payloads"]) > 100 and then["site passwords"] and then["signs in"]
    assert [gap for gap in lost(then, now) if not (is_first_release and is_upgraded_from_first_release(*gap))] == []
    if is_first_release:
        check_way_back(archive, state, request.getfixturevalue("postgresql") if dump.exists() else None)
