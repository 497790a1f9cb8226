"""A SPARK_CONF_DIR that points Spark at a fabric's metastore."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from cryptography import x509
from cryptography.hazmat.primitives.serialization import BestAvailableEncryption, pkcs12

from hub.client.connection import Client
from hub.errors import AlreadyExists, Forbidden, Invalid, NotFound, Unavailable, quoted

_FABRIC = """query($name: String!) {
    fabric(name: $name) { metastoreUri metastoreCertificate
        attachment { uri } spark { profile settings } } }"""
# Stock Spark can send a token only as a group, and only by this file.
_GROUPS = "hadoop.user.group.static.mapping.overrides"
# A trust store holds nothing secret, but Java wants a password for it.
_TRUST_STORE_PASSWORD = "changeit"
_FIRST_LINE = "# Written by `weft fabric conf`.\n"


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
    is_ours = defaults.is_file() and defaults.read_text(errors="replace").startswith(_FIRST_LINE)
    if not is_ours and (defaults.exists() or (folder / "core-site.xml").exists()):
        raise AlreadyExists(f"{folder} holds other settings. Write to a new folder, and merge the two.")


def write_conf(folder: Path, fabric: Mapping[str, Any], token: str, os_users: Sequence[str]) -> list[Path]:
    certificate = None if fabric["attachment"] else fabric["metastoreCertificate"]
    settings, uri = fabric["spark"]["settings"], fabric["metastoreUri"]
    return _write(folder, _files(folder, settings, uri, certificate, token, os_users, {}))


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
    _write(folder, present | _files(folder, settings, uri, certificate, token, os_users, present))


def _files(
    folder: Path,
    given: Mapping[str, str],
    uri: str,
    certificate: str | None,
    token: str,
    os_users: Sequence[str],
    present: Mapping[str, bytes],
) -> dict[str, bytes]:
    settings = {**given, "spark.hadoop.hive.metastore.uris": uri}
    files: dict[str, bytes] = {}
    # An attached fabric's Spark talks to another metastore, which must not get the hub's token.
    if certificate:
        files = {
            "core-site.xml": _core_site(present.get("core-site.xml"), token, os_users),
            "weft-truststore.p12": _trust_store(certificate),
        }
        settings |= {
            "spark.hadoop.hive.metastore.use.SSL": "true",
            "spark.hadoop.hive.metastore.truststore.path": str(folder.resolve() / "weft-truststore.p12"),
            "spark.hadoop.hive.metastore.truststore.password": _TRUST_STORE_PASSWORD,
        }
    lines = [
        f"{_as_property(key, '= :#!')} {_as_property(value)}\n" for key, value in sorted(settings.items())
    ]
    earlier = present["spark-defaults.conf"] + b"\n\n" if "spark-defaults.conf" in present else b""
    return files | {"spark-defaults.conf": earlier + (_FIRST_LINE + "".join(lines)).encode()}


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


def _core_site(present: bytes | None, token: str, os_users: Sequence[str]) -> bytes:
    if not all(re.fullmatch(r"[^=;,\s]+", user) for user in os_users):
        raise Invalid("An OS user's name cannot hold '=', ';', ',' or a space. Check it.")
    site = ElementTree.fromstring(present or b"<configuration/>")
    added = ElementTree.SubElement(site, "property")
    ElementTree.SubElement(added, "name").text = _GROUPS
    ElementTree.SubElement(added, "value").text = ";".join(f"{user}={token}" for user in os_users)
    ElementTree.indent(site)
    return f"{ElementTree.tostring(site, 'unicode')}\n".encode()


def _trust_store(certificate: str) -> bytes:
    authority = x509.load_pem_x509_certificate(certificate.encode())
    password = BestAvailableEncryption(_TRUST_STORE_PASSWORD.encode())
    return pkcs12.serialize_java_truststore([pkcs12.PKCS12Certificate(authority, b"weft")], password)


def _as_property(text: str, also: str = "") -> str:
    """In Java's properties format, so that no value can start a line of its own."""
    return "".join(f"\\u{ord(c):04x}" if c < " " or c in f"\\{also}" else c for c in text)
