"""The `gleanery` command."""

import gc
import sys

from archive_site.runtime import SERVICES
from core import json_logs


def main() -> None:
    if sys.argv[1:] and sys.argv[1] in SERVICES:
        json_logs.convert_output()
    if sys.argv[1:2] in (["--version"], ["version"]):
        from crawler import VERSION

        print(f"Gleanery {VERSION}")
        return
    if sys.argv[1:2] == ["crawl"]:  # needs no database, so it does not wait for Django to load
        gc.disable()  # loading makes next to no garbage
        from crawler.cli import main as crawl

        gc.freeze()
        gc.enable()
        sys.exit(crawl(sys.argv[2:]))
    from archive_site.runtime.startup import run_command

    run_command(["gleanery", *sys.argv[1:]])
