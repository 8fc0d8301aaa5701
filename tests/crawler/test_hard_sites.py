"""Whole test sites, captured and scored."""

import subprocess
import sys

import pytest

from crawler import rules
from crawler.log import read_log
from crawler.traps.report import read_traps
from tests.crawler.support import ENVIRONMENT, GLEANERY, assert_sound, engine_for
from tests.testweb import cases, link_cases, trap_cases
from tests.testweb.hard_site import CaseWeb


def test_the_command_gets_every_case_of_the_hard_site_right():
    scorer = [sys.executable, "-m", "tests.testweb.hard_site", "--"]
    command = [*scorer, *GLEANERY, "crawl", "{seed}", "--out", "{out}", "--delay", "0"]
    result = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True)
    assert result.stdout.startswith("32 of 32 cases right"), result.stdout
    assert result.returncode == 0


def test_other_forms_of_links_are_found_and_the_files_pass_warcio_check(tmp_path):
    web = CaseWeb(link_cases)
    with web.server:
        engine_for(f"{web.site}/", tmp_path).run()
    assert web.faults(tmp_path) == {}
    assert_sound(tmp_path)
    check = [sys.executable, "-m", "warcio.cli", "check", "-v", *tmp_path.glob("*.warc.gz")]
    verdicts = subprocess.run(check, capture_output=True, text=True, check=True).stdout
    assert verdicts.count("digest pass") == verdicts.count("WARC-Record-ID") > 300


def test_traps_cost_little_while_catalogues_survive_and_each_trap_is_a_rule_to_adopt(tmp_path):
    web = CaseWeb(trap_cases)
    with web.server:
        engine_for(f"{web.site}/", tmp_path, max_urls=5000).run()
    assert web.faults(tmp_path) == {}

    traps = list(read_traps(tmp_path))
    assert {trap.name for trap in traps} >= {"trap-variant", "trap-filters", "trap-session", "trap-endless"}
    assert all(trap.reason.endswith(".") for trap in traps)
    adopted = [rules.matcher(rules.make_rule(*list(trap.rule.values())[:3])) for trap in traps]
    dropped = [line.url for line in read_log(tmp_path) if line.status == -4000]
    assert len(dropped) == sum(trap.dropped for trap in traps)
    assert [url for url in dropped if not any(covers(url) for covers in adopted)] == []
    real = ["forum/topic.php?t=3", "blog/on-the-size-cloth/", "filters/item-3", "filters/?colour=red", "diary/event/7"]
    assert [path for path in real if any(covers(f"{web.site}/{path}") for covers in adopted)] == []


@pytest.mark.parametrize(("learn", "limit"), [(True, ""), (False, "max_urls")])
def test_a_calendar_is_endless_unless_traps_are_learned(tmp_path, learn, limit):
    web = CaseWeb(cases, lambda case: case.name == "calendar-trap")
    with web.server:
        outcome = engine_for(f"{web.site}/", tmp_path, max_urls=150, learn_traps=learn).run()
    assert outcome.limit == limit
    assert {trap.name for trap in read_traps(tmp_path)} == ({"trap-calendar"} if learn else set())
