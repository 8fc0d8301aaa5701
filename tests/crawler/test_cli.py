import fcntl
import os

import pytest

from crawler import cli
from crawler.index import read_index
from tests.crawler.support import articles, asked, engine_for


@pytest.fixture
def crawl(capsys, monkeypatch):
    monkeypatch.setenv("GLEANERY_ALLOW_NETWORKS", "127.0.0.0/8")

    def run(*arguments):
        return cli.main(["--delay", "0", *map(str, arguments)]), *capsys.readouterr()

    return run


def test_it_writes_the_files_and_ends_with_a_summary(serve, crawl, tmp_path):
    server = serve(articles(3))
    status, out, err = crawl(server.url(), "not a url", "--out", tmp_path, "--exclude-pattern", "/2$")
    assert (status, out.startswith("Captured 4 URLs"), out.count("\n")) == (0, True, 1)
    assert "“not a url” is not a web address" in err
    assert {"crawl.log", "hosts-report.txt", "mimetype-report.txt", "responsecode-report.txt"} < set(
        os.listdir(tmp_path)
    )
    assert crawl(server.url(), "--out", tmp_path)[2].endswith("already holds a capture. Give --out another folder.\n")


def test_a_second_capture_refers_to_the_first(serve, crawl, tmp_path):
    server = serve(articles(3))
    crawl(server.url(), "--out", tmp_path / "1")
    crawl(server.url(), "--out", tmp_path / "2", "--previous", tmp_path / "1")
    assert [entry.revisit for entry in read_index(tmp_path / "2")] == [True] * 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--exclude-pattern (a", "not a valid pattern"),
        ("--include-host ?", "not a web address"),
        ("--robots ignore", "Give the reason"),
        ("--user ann", "GLEANERY_SITE_PASSWORD"),
        ("--user-agent Bibliothèque→", "User-Agent"),
        ("--max-urls 0", "more than 0"),
        ("--previous nowhere", "holds no capture"),
        ("--finish", "no unfinished capture"),
        ("--out /dev/null/x", "Cannot write"),
    ],
)
def test_bad_input_gets_one_clear_line_and_no_request(serve, crawl, tmp_path, options, message):
    server = serve({})
    status, out, err = crawl(server.url(), "--out", tmp_path, *options.split())
    assert (status, out, err.count("\n"), message in err, server.log) == (1, "", 1, True, [])


def test_an_unfinished_capture_is_resumed_only_by_its_own_seeds_and_one_process(serve, crawl, tmp_path):
    server = serve(articles(3))
    engine = engine_for(server.url(), tmp_path, max_hops=0)
    engine.stop()
    engine.run()
    assert "unfinished capture of" in crawl(server.url("/0"), "--out", tmp_path)[2]
    lock = os.open(tmp_path, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    assert "Another crawl" in crawl(server.url(), "--out", tmp_path)[2]
    os.close(lock)
    assert crawl(server.url(), "--out", tmp_path)[0] == 0
    assert asked(server) == ["/robots.txt", "/"]
