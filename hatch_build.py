"""Build hook: bring in wabac.js, and put the templates, static files and glossary into the wheel."""

import shutil
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class AssetsHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if self.target_name != "wheel":
            return
        root = Path(self.root)
        vendor = root / "static" / "vendor"
        vendor.mkdir(exist_ok=True)
        shutil.copyfile(str(distribution("pywb").locate_file("pywb/static/wabacSW.js")), vendor / "wabac-sw.js")
        if version != "editable":  # an editable install reads them from the checkout
            for asset in ("templates", "static", "docs/glossary.md"):
                build_data["force_include"][str(root / asset)] = f"archive_site/{asset}"
