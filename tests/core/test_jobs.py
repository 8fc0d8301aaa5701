import re
import socket
import threading
from pathlib import Path

import pytest
from celery import current_app
from django.apps import apps

from core import jobs
from core.locks import alone
from tests.support.needs import ROOT, eventually


def as_in_a_worker(task, *args):
    task.apply(args, throw=True)


def test_requests_during_a_run_are_served_once_each_afterwards():
    calls, go = [], threading.Event()

    @jobs.job
    def slow(name):
        calls.append(name)
        go.wait(60)

    for name in "aabab":
        as_in_a_worker(slow, name)
    assert calls == ["a"]
    go.set()
    eventually(lambda: not any(thread.name == slow.name for thread in threading.enumerate()))
    assert calls == ["a", "a", "b"]


def test_a_job_that_failed_runs_again(caplog):
    @jobs.job
    def failing():
        raise ValueError("no good")

    with pytest.raises(ValueError, match="no good"):
        failing()
    as_in_a_worker(failing)
    eventually(lambda: "no good" in caplog.text)


def test_an_exclusive_job_is_skipped_while_another_process_has_its_lock(settings, tmp_path):
    settings.DATA_DIR, calls = tmp_path, []

    def one_at_a_time():
        calls.append(1)

    task = jobs.job(one_at_a_time, exclusive=True)
    with alone(task.name):
        task()
    task()
    assert calls == [1]


def test_every_task_that_the_source_names_or_declares_is_loaded_and_scheduled():
    current_app.loader.import_default_modules()
    named, periodic = set(), set()
    folders = [Path(app.path) for app in apps.get_app_configs() if Path(app.path).resolve().parent == ROOT]
    for path in (path for folder in folders for path in folder.resolve().rglob("*.py")):
        module, source = ".".join(path.relative_to(ROOT).with_suffix("").parts), path.read_text()
        named |= set(re.findall(r'enqueue_on_commit\("([\w.]+)"', source))
        periodic |= {f"{module}.{name}" for name in re.findall(r"@periodic\(.*\)\ndef (\w+)", source)}
    assert named and named | periodic <= set(current_app.tasks)
    assert periodic == set(current_app.conf.beat_schedule)
    assert "acquisition.schedule.tasks.run_schedule" in periodic


@pytest.mark.parametrize(
    "name",
    [
        "acquisition.tasks.index_captures",
        "acquisition.tasks.take_back_captures",
        "acquisition.tasks.index_patches",
        "acquisition.tasks.run_imports",
        "collection.nominations.news.mail_nominators",
        "preservation.packages.tasks.build_packages",
        "preservation.packages.tasks.map_structures",
    ],
)
def test_a_job_with_nothing_to_claim_takes_no_write_lock(db, django_assert_max_num_queries, name):
    current_app.loader.import_default_modules()
    with django_assert_max_num_queries(3) as made:
        current_app.tasks[name]()
    assert {query["sql"].split()[0] for query in made} == {"SELECT"}


def test_whoever_queues_a_job_goes_on_when_redis_is_silent(archive):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        archive.environment["REDIS_URL"] = f"redis://127.0.0.1:{silent.getsockname()[1]}/0"
        code = "from core.jobs import enqueue_on_commit as queue; queue('qa.tasks.check_captures')"
        assert "A periodic job will find the work" in archive.run("shell", "-c", code).stderr
