"""Build hook: bring in wabac.js, and put the templates and static files into the wheel."""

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
        if version != "editable":  # an editable install reads both folders from the checkout
            for folder in ("templates", "static"):
                build_data["force_include"][str(root / folder)] = f"archive_site/{folder}"
