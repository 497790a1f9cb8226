"""Builds the web app into the wheel, so that whoever installs one needs no Node."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class AppHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return  # A checkout serves ui/dist, which scripts/setup builds.
        if not shutil.which("npm"):
            self.app.display_warning("There is no npm, so this wheel will lack the web app.")
            return
        subprocess.run(["bash", Path(self.root, "scripts/build-app")], check=True)
        build_data["force_include"]["ui/dist"] = "hub/bundled/ui/dist"
