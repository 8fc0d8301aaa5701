"""Takes the README's screenshots from a fresh demo, once its thumbnails have appeared.

make demo
.venv/bin/python docs/screenshots/take.py http://localhost:8000 gleanery-demo
"""

import argparse
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright

from crawler.browser.chromium import program

WIDTH, HEIGHT = 1280, 1020


def save(page: Page, name: str) -> None:
    page.mouse.move(0, 0)
    page.wait_for_load_state("networkidle")
    picture = Image.open(BytesIO(page.screenshot())).convert("RGB")
    # Of Pillow's methods, this one keeps small patches of colour, such as badges.
    picture = picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)
    picture.save(Path(__file__).with_name(f"{name}.png"), optimize=True)


def visitor(browser: Browser, url: str) -> Page:
    page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}, locale="en-GB")
    page.goto(url)
    return page


def signed_in(browser: Browser, url: str, name: str, password: str) -> Page:
    page = visitor(browser, f"{url}/staff/")
    page.get_by_label("User name").fill(name)
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")
    page.get_by_role("heading", name="Today", exact=True).wait_for()
    return page


def take(browser: Browser, url: str, password: str) -> None:
    page = visitor(browser, f"{url}/collections/exampleton-election/?type=candidate")
    save(page, "drill")
    page.get_by_role("link", name="Placeholder, Penny").click()
    save(page, "record")
    save(signed_in(browser, url, "cora", password), "today")
    page = signed_in(browser, url, "rex", password)
    page.goto(f"{url}/staff/collections/exampleton-election/quality/")
    page.get_by_role("button", name="Review the next site").click()
    page.get_by_role("heading", name="Findings").wait_for()
    save(page, "review")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="the demo's address")
    parser.add_argument("folder", type=Path, help="the demo's data folder, which holds its password")
    options = parser.parse_args()
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program())
        take(chromium, options.url.rstrip("/"), (options.folder / "demo-password").read_text().strip())
