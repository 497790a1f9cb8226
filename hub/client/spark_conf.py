"""Writes a SPARK_CONF_DIR that points Spark at a fabric's metastore."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hub.client.connection import Client
from hub.errors import AlreadyExists, Forbidden, NotFound, Unavailable, quoted
from hub.workflows.spark_files import FIRST_LINE, files_for

_FABRIC = """query($name: String!) {
    fabric(name: $name) { metastoreUri metastoreCertificate
        attachment { uri } spark { profile settings } } }"""


def describe_fabric(client: Client, name: str) -> dict[str, Any]:
    fabric: dict[str, Any] | None = client.execute(_FABRIC, name=name)["fabric"]
    if fabric is None:
        raise NotFound(
            f"There is no fabric named {quoted(name)} that you may see. Check the name and your grants."
        )
    if not fabric["spark"]:
        raise Forbidden(
            f"Spark's settings need `read` on the fabric {quoted(name)}. Ask an admin to grant it."
        )
    return fabric


def require_free(folder: Path) -> None:
    """A cluster's own settings are never overwritten. Those that this wrote are."""
    defaults = folder / "spark-defaults.conf"
    is_ours = defaults.is_file() and defaults.read_text(errors="replace").startswith(FIRST_LINE)
    if not is_ours and (defaults.exists() or (folder / "core-site.xml").exists()):
        raise AlreadyExists(f"{folder} holds other settings. Write to a new folder, and merge the two.")


def write_conf(folder: Path, fabric: Mapping[str, Any], token: str, os_users: Sequence[str]) -> list[Path]:
    certificate = None if fabric["attachment"] else fabric["metastoreCertificate"]
    settings, uri = fabric["spark"]["settings"], fabric["metastoreUri"]
    return _write(folder, files_for(folder.resolve(), settings, uri, certificate, token, os_users, {}))


def extend_conf(
    folder: Path,
    settings: Mapping[str, str],
    uri: str,
    certificate: str | None,
    token: str,
    os_users: Sequence[str],
) -> None:
    """Adds to the settings that the folder holds."""
    present = {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}
    _write(
        folder, present | files_for(folder.resolve(), settings, uri, certificate, token, os_users, present)
    )


def _write(folder: Path, files: Mapping[str, bytes]) -> list[Path]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "core-site.xml").unlink(missing_ok=True)
        for name, content in files.items():
            mode = 0o600 if name == "core-site.xml" else 0o644
            with os.fdopen(os.open(folder / name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
                file.write(content)
    except OSError as error:
        raise Unavailable(
            f"{error.filename} cannot be written: {error.strerror}. Choose another folder."
        ) from None
    return [folder / name for name in sorted(files)]
