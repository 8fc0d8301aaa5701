"""Two of Debian's manuals, from a CSV file to replay."""

import subprocess
import sys
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.preservation.mets_checks import checked_tree, find
from tests.support.browser import replayed
from tests.support.needs import debian_documentation
from tests.support.web import served_folder


def visit_archived_copy(page, archive, words):
    page.goto(f"{archive.url}/collections/?q={quote(words)}")
    page.locator(".results tbody a").click()
    page.get_by_role("link", name="Visit the archived site").click()
    return replayed(page)


@pytest.mark.long
def test_the_manuals_replay_whole_with_their_servers_stopped(archive, page):
    python = debian_documentation("python3.11-doc", "python3.11/html")
    postgresql = debian_documentation("postgresql-doc-15", "postgresql-doc-15/html")
    with served_folder(python) as python_url, served_folder(postgresql) as postgresql_url:
        assert "2 sites are open" in archive.collect("manuals", [python_url, postgresql_url]).stdout
    warcs = list(archive.data.rglob("*.warc.gz"))
    assert len(warcs) == 2
    subprocess.run([sys.executable, "-m", "warcio.cli", "check", *warcs], check=True)
    archive.run("export", "bagit", "--collection", "manuals", "--site", 1, "--out", "bag")
    described = checked_tree(archive.folder / "bag/data/mets").values()
    assert sum(len(find(root, "//m:div[@TYPE='web page']")) for root in described) > 500

    archive.serve()
    for folder, url, name in [
        (python, python_url, "library/stdtypes.html"),
        (python, python_url, "_images/logging_flow.png"),
        (python, python_url, "searchindex.js"),
        (postgresql, postgresql_url, "sql-select.html"),
    ]:
        assert archive.get(f"{archive.replay_url}/web/2100id_/{url}{name}").read() == (folder / name).read_bytes()

    copy = visit_archived_copy(page, archive, "postgresql documentation")
    expect(copy.locator("h1").first).to_have_css("color", "rgb(236, 88, 0)")
    page.goto(f"{archive.replay_url}/web/{postgresql_url}gin-implementation.html")
    expect(copy.locator(".figure img")).not_to_have_js_property("naturalWidth", 0)

    copy = visit_archived_copy(page, archive, python_url)
    expect(copy.locator(".sphinxsidebar")).to_have_css("background-color", "rgb(238, 238, 238)")
    expect(copy.locator(".related img").first).not_to_have_js_property("naturalWidth", 0)
    copy.locator(".related input[name=q]").first.fill("zipfile")
    copy.locator(".related input[name=q]").first.press("Enter")
    copy.locator("ul.search a").first.click()
    expect(copy.locator("h1").first).to_contain_text("Work with ZIP archives")
