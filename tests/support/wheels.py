"""Weft as a user installs it."""

import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from tests.support.hubs import CHECKOUT


def install_wheel(folder):
    """Weft from a wheel, in an environment that borrows its dependencies but cannot see the checkout."""
    venv.create(folder / "venv")
    packages = Path(sysconfig.get_path("purelib", vars={"base": folder / "venv"}))
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=CHECKOUT, check=True
    )
    pip = [sys.executable, "-m", "pip", "--python", folder / "venv/bin/python"]
    subprocess.run([*pip, "install", "--no-deps", "--no-index", *folder.glob("*.whl")], check=True)
    assert {path.name for path in packages.iterdir() if path.suffix != ".dist-info"} == {"hub"}
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    return folder / "venv/bin/weft"
