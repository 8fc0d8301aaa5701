"""Lists that curators elsewhere have made. Nothing here approves a site, so none is ever requested."""

import csv
from collections import Counter

import pytest

from tests.support.lists import exported, imported, listed, reasons, verdicts
from tests.support.needs import shared

# Rows, and how many of them are rejected.
SAMPLES = {
    "house-2019-campaign-sites.csv": (435, 2),
    "eot2020-nara-house.xlsx": (592, 0),
    "eot2020-ftp.xlsx": (363, 129),
    "eot2020-edgi-non-gov.csv": (363, 0),
    "eot2024-house-118.xlsx": (583, 5),
    "eot2024-gpo-fdlp.csv": (2673, 1),
    "eot2024-defenders-utf16.txt": (133, 0),
    "eot2024-edgi-bulk.csv": (4807, 11),
    "archive-it-5728-seed-report.csv": (104, 0),
}


def sample(name):
    return shared(f"samples/seedlists/{name}").read_bytes()


@pytest.mark.parametrize("name", SAMPLES)
def test_every_row_is_accounted_for(collection, name):
    report = imported(collection, sample(name))
    assert (len(report.outcomes), len(report.having("rejected"))) == SAMPLES[name]
    assert all(reasons(report).values())
    assert collection.sites.count() == report.counts["new"] - report.without_site
    assert "new" not in verdicts(imported(collection, sample(name)))


def test_the_house_list_has_the_parties_and_states_of_the_file(collection):
    content = sample("house-2019-campaign-sites.csv")
    imported(collection, content)
    parties = {"D": "Democratic", "R": "Republican"}
    rows = [row for row in csv.DictReader(content.decode().splitlines()) if row["P"]]
    found = Counter(
        (party, state.upper(), bool(url)) for party, state, url in listed(collection, "Party", "State", "URL")
    )
    assert found == Counter((parties[row["P"]], row["STATE"], row["WEBSITE"] != "?") for row in rows)
    assert set(verdicts(imported(collection, exported(collection), update=True))) == {"duplicate"}


def test_archive_its_report_brings_its_frequencies_types_and_groups(collection):
    imported(collection, sample("archive-it-5728-seed-report.csv"))
    assert listed(collection, "Frequency", "What to capture", "Tags")[1] == (
        "Every six months",
        "directory",
        "Facebook",
    )
    assert not collection.sites.filter(bucket=None).exists()


def test_archive_its_report_names_the_seeds_that_need_a_sign_in(collection):
    report = imported(collection, sample("archive-it-5728-seed-report.csv"))
    platforms = Counter(row["platform"] for row in report.to_json()["sign_in"])
    assert platforms == {"Facebook": 68, "X (Twitter)": 25, "Instagram": 1}
    assert any(note.startswith("94 rows have seeds on platforms that need a sign-in") for note in report.notes)
