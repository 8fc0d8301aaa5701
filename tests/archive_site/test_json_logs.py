import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.needs import ROOT, eventually

UNRULY = """
import os, threading, warnings
from core import json_logs
json_logs.convert_output()
print("one\\ntwo \\udcff")
os.write(1, b"worker: Warm shutdown")
warnings.warn("old")
class Sulky:
    def __del__(self): {}["at the end"]
Sulky()
thread = threading.Thread(target=lambda: 1 / 0)
thread.start()
thread.join()
raise ValueError("100%s wrong")
"""


def entries(text):
    found = [json.loads(line) for line in text.splitlines()]
    assert all({"time", "level", "logger", "message", "process"} <= entry.keys() for entry in found)
    return found


def test_prints_warnings_and_crashes_are_one_entry_each():
    environment = os.environ | {"GLEANERY_LOG_FORMAT": "JSON"}
    done = subprocess.run([sys.executable, "-c", UNRULY], env=environment, cwd=ROOT, capture_output=True, text=True)
    assert [entry["message"] for entry in entries(done.stdout)] == ["one\ntwo \udcff"]
    warning, *crashes = entries(done.stderr)
    assert "UserWarning: old" in warning["message"]
    assert [(entry["level"], entry["traceback"].splitlines()[-1]) for entry in crashes] == [
        ("ERROR", "KeyError: 'at the end'"),
        ("ERROR", "ZeroDivisionError: division by zero"),
        ("CRITICAL", "ValueError: 100%s wrong"),
    ]
    assert done.returncode == 1


def test_a_wrong_setting_is_named(archive):
    archive.environment["GLEANERY_LOG_FORMAT"] = "xml"
    assert "GLEANERY_LOG_FORMAT must be" in archive.run("serve", status=1).stderr
    archive.environment |= {"GLEANERY_LOG_FORMAT": "json", "GLEANERY_TIME_ZONE": "Nowhere"}
    (entry,) = entries(archive.run("serve", status=1).stderr)
    assert "GLEANERY_TIME_ZONE" in entry["message"]


def children_of(pid, words):
    """By their command lines."""
    found = [each for task in Path(f"/proc/{pid}/task").iterdir() for each in (task / "children").read_text().split()]
    return [int(each) for each in found if words.encode() in Path(f"/proc/{each}/cmdline").read_bytes()]


@pytest.mark.long
def test_every_line_of_a_running_archive_is_json(archive):
    archive.environment |= {"GLEANERY_LOG_FORMAT": "json", "GLEANERY_LOG_LEVEL": "info"}
    archive.serve()
    eventually(lambda: archive.get("/health").status == 200, 120)
    assert archive.get("/", host="wrong.example").status == 400
    (web,) = children_of(archive.server.pid, "--descriptor")
    os.kill(children_of(web, "--descriptor")[0], signal.SIGKILL)
    os.kill(*children_of(archive.server.pid, "scheduler"), signal.SIGKILL)
    eventually(lambda: all(words in archive.log for words in ("gunicorn.error", "stopped unexpectedly", "succeeded")))
    assert archive.interrupt() == 0

    found = entries(archive.log)
    assert {"stdout", "stderr", "django", "gunicorn", "uvicorn", "celery"} <= {e["logger"].split(".")[0] for e in found}
    assert any("DisallowedHost" in entry.get("traceback", "") for entry in found)
    assert "/first-administrator/" in next(entry["message"] for entry in found if entry["logger"] == "stdout")
    assert not any(entry["message"].startswith("{") for entry in found)  # nothing is wrapped twice
