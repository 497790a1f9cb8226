"""The files of a SPARK_CONF_DIR that points Spark at a fabric's metastore."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from xml.etree import ElementTree

from cryptography import x509
from cryptography.hazmat.primitives.serialization import BestAvailableEncryption, pkcs12

from hub.errors import Invalid

# Stock Spark can send a token only as a group, and only by this file.
_GROUPS = "hadoop.user.group.static.mapping.overrides"
# A trust store holds nothing secret, but Java wants a password for it.
_TRUST_STORE_PASSWORD = "changeit"
FIRST_LINE = "# Written by `weft fabric conf`.\n"


def files_for(
    folder: PurePath,
    given: Mapping[str, str],
    uri: str,
    certificate: str | None,
    token: str,
    os_users: Sequence[str],
    present: Mapping[str, bytes],
) -> dict[str, bytes]:
    """By name, for a folder at that absolute path which holds the files `present`."""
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
            "spark.hadoop.hive.metastore.truststore.path": str(folder / "weft-truststore.p12"),
            "spark.hadoop.hive.metastore.truststore.password": _TRUST_STORE_PASSWORD,
        }
    lines = [
        f"{_as_property(key, '= :#!')} {_as_property(value)}\n" for key, value in sorted(settings.items())
    ]
    earlier = present["spark-defaults.conf"] + b"\n\n" if "spark-defaults.conf" in present else b""
    return files | {"spark-defaults.conf": earlier + (FIRST_LINE + "".join(lines)).encode()}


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
    authorities = [
        pkcs12.PKCS12Certificate(authority, f"weft-{number}".encode())
        for number, authority in enumerate(x509.load_pem_x509_certificates(certificate.encode()))
    ]
    password = BestAvailableEncryption(_TRUST_STORE_PASSWORD.encode())
    return pkcs12.serialize_java_truststore(authorities, password)


def _as_property(text: str, also: str = "") -> str:
    """In Java's properties format, so that no value can start a line of its own."""
    return "".join(f"\\u{ord(c):04x}" if c < " " or c in f"\\{also}" else c for c in text)
