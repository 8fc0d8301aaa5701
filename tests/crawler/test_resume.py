import itertools
import random
import resource
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from crawler import reports
from crawler.capture import journal
from crawler.index import read_index
from crawler.rules import make_rule
from tests.crawler.support import (
    ENVIRONMENT,
    GLEANERY,
    articles,
    asked,
    assert_sound,
    crawl_command,
    engine_for,
    rules_in,
    wait_until,
)
from tests.testweb.casebook import page, redirect
from tests.testweb.cases import calendar
from tests.testweb.wire import Raw

PAGES = 30


def pages_in(folder):
    return sorted(entry.url for entry in read_index(folder) if not entry.url.endswith("robots.txt"))


def assert_whole(folder, server, count=PAGES):
    assert_sound(folder)
    assert pages_in(folder) == sorted(map(server.url, articles(count)))


@pytest.fixture
def crashed(serve, tmp_path):
    """A site, and the folder of its capture as it was in mid-run, with closed files and an open one."""
    server = serve(pages := articles(PAGES))
    original = pages["/20"]

    def copy_the_folder(request):
        shutil.copytree(tmp_path / "running", tmp_path / "crashed")
        pages["/20"] = original
        return original

    pages["/20"] = copy_the_folder
    engine_for(server.url(), tmp_path / "running", "first", warc_bytes=12_000).run()
    server.log.clear()
    assert list((tmp_path / "crashed").glob("*.open"))
    return server, tmp_path / "crashed"


def resume(server, folder, earlier):
    return engine_for(server.url(), folder, "second", options={"resume_from": earlier})


def test_a_new_attempt_stands_alone_and_leaves_the_old_folder_as_it_was(crashed, tmp_path):
    server, earlier = crashed
    before = {path.name: path.read_bytes() for path in earlier.iterdir()}
    engine = resume(server, tmp_path / "new", earlier)
    assert engine.run().seeds[0].captured
    assert {path.name: path.read_bytes() for path in earlier.iterdir()} == before
    assert (tmp_path / "new/first-00000.warc.gz").samefile(earlier / "first-00000.warc.gz")
    for path in earlier.iterdir():  # the stalled worker wakes
        if path.suffix != ".gz":
            path.write_bytes(b"more")
    assert_whole(tmp_path / "new", server)
    assert asked(server) == ["/robots.txt", *(f"/{n}" for n in range(20, PAGES))]
    assert engine.progress.urls == PAGES + 3


@pytest.mark.parametrize("seed", range(8))
def test_files_that_were_cut_anywhere_or_have_half_a_step_are_recovered(crashed, tmp_path, seed):
    server, earlier = crashed
    chance = random.Random(seed)
    in_place = seed < 2
    for path in sorted(earlier.iterdir()):
        if path.suffix != ".gz":
            content = path.read_bytes()
            path.write_bytes(
                content[: chance.randrange(len(content))]
                if not in_place and chance.random() < 0.4
                else content + b'{"half'
            )
    folder = earlier if in_place else tmp_path / "new"
    resume(server, folder, earlier).run()
    assert_whole(folder, server)


@pytest.mark.parametrize("state", ["missing", "empty"])
def test_with_nothing_to_resume_from_it_starts_afresh(serve, tmp_path, state):
    server = serve(articles(2))
    if state == "empty":
        (tmp_path / "old").mkdir()
    assert not journal.holds_capture(tmp_path / "old")
    resume(server, tmp_path / "new", tmp_path / "old").run()
    assert_whole(tmp_path / "new", server, 2)


def test_an_attempt_that_died_while_resuming_loses_nothing(crashed, tmp_path, monkeypatch):
    server, earlier = crashed
    with monkeypatch.context() as patch:
        patch.setattr(journal, "_copy_start", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            resume(server, tmp_path / "half", earlier).run()
    resume(server, tmp_path / "new", tmp_path / "half").run()
    assert_whole(tmp_path / "new", server)
    assert "/0" not in asked(server)


def test_resuming_a_finished_capture_gives_its_outcome_and_fetches_nothing(crashed, tmp_path):
    server, _ = crashed
    engine = resume(server, tmp_path / "new", tmp_path / "running")
    assert (engine.run().seeds[0].captured, engine.progress.urls, server.log) == (True, PAGES + 2, [])
    assert_whole(tmp_path / "new", server)


def test_finish_ends_a_capture_with_valid_files_and_fetches_nothing(crashed, tmp_path):
    server, earlier = crashed
    outcome = resume(server, tmp_path / "new", earlier).finish()
    assert (outcome.interrupted, outcome.left, outcome.seeds[0].captured, server.log) == (True, 10, True, [])
    assert_sound(tmp_path / "new")
    assert list(rules_in(tmp_path / "new").values()) == ["stopped"] * 10
    assert next(reports.read_hosts(tmp_path / "new")).remaining == 10


@pytest.mark.parametrize("part", [b"x" * 5000, b""], ids=["flowing", "silent"])
def test_a_stop_in_mid_download_pauses_the_capture(serve, tmp_path, part):
    server = serve(pages := articles(3))
    slow = itertools.chain([b"HTTP/1.1 200 OK\r\n\r\n"], itertools.cycle([0.01, part]))
    whole, pages["/1"] = pages["/1"], Raw(slow)
    engine = engine_for(server.url(), tmp_path / "old")
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(engine.run)
        wait_until(lambda: "/1" in asked(server))
        engine.stop()
        outcome = running.result(timeout=10)
    assert (outcome.interrupted, outcome.left) == (True, 2)
    assert_sound(tmp_path / "old")
    pages["/1"] = whole
    assert not resume(server, tmp_path / "new", tmp_path / "old").run().interrupted
    assert_whole(tmp_path / "new", server, 3)


def test_scope_exclusions_and_learned_traps_outlast_a_pause(serve, tmp_path):
    def stop_now_and_then(request):
        if len(server.log) % 20 == 0:
            engine.exclude(make_rule("exclude", "pattern", "day=30"))
            engine.stop()
        return calendar(request)

    server = serve(pages := {"*": stop_now_and_then, "/robots.txt": page("")})
    pages["/"] = redirect(server.url("/events/", "127.0.0.2"))
    for attempt in range(20):
        engine = resume(server, tmp_path / str(attempt + 1), tmp_path / str(attempt))
        if not engine.run().interrupted:
            break
    assert 2 <= attempt < 8
    assert not [target for target in asked(server) if "day=30" in target]
    assert "trap-calendar" in rules_in(tmp_path / str(attempt + 1)).values()


def test_the_command_resumes_after_kill_9_and_after_ctrl_c(serve, tmp_path):
    server = serve(articles(150), latency=0.002)
    command = [*GLEANERY, "crawl", server.url(), "--out", tmp_path]
    for options, requests, number in ((["--delay", "0"], 30, signal.SIGKILL), ([], 60, signal.SIGINT)):
        with subprocess.Popen([*command, *options], env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as process:
            wait_until(lambda requests=requests: len(server.log) >= requests)
            process.send_signal(number)
            summary = process.communicate()[0]
    assert "Run the same command to resume" in summary
    assert crawl_command(server.url(), "--out", tmp_path).returncode == 0
    assert_whole(tmp_path, server, 150)
    assert len(server.log) <= 151 + 3 + 2  # robots.txt each time, and the two fetches that were cut off


def test_a_full_disk_ends_the_capture_with_valid_files_and_it_can_go_on_later(serve, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    server = serve(articles(PAGES))
    result = crawl_command(server.url(), "--out", tmp_path, "--delay", "0", preexec_fn=limit_file_size)
    assert (result.returncode, "Make room on that disk" in result.stderr) == (1, True)
    assert list(rules_in(tmp_path).values()) == ["disk"]
    assert_sound(tmp_path)
    assert 5 < len(pages_in(tmp_path)) < PAGES
    assert crawl_command(server.url(), "--out", tmp_path).returncode == 0
    assert_whole(tmp_path, server)
