"""The JDBC drivers that an agent gives its Sparks."""

import os
import re
from pathlib import Path

from hub.errors import Invalid

VARIABLE = "WEFT_JDBC_DRIVERS"
_DEBIANS = ("/usr/share/java/postgresql.jar", "/usr/share/java/mariadb-java-client.jar")


def jars() -> list[str]:
    """Those that were given come first, so a newer driver wins over Debian's."""
    found: list[Path] = []
    for given in map(Path, filter(None, os.environ.get(VARIABLE, "").split(os.pathsep))):
        if not given.exists():
            raise Invalid(f"{VARIABLE} names {given}, which is not there. Name jars, or folders of them.")
        found += sorted(given.glob("*.jar")) if given.is_dir() else [given]
    return [jar.resolve().as_uri() for jar in (*found, *filter(Path.exists, map(Path, _DEBIANS)))]


def added_to(settings: dict[str, str], conf: Path) -> dict[str, str]:
    """Spark sends `spark.jars` to its executors. What the cluster has there stays."""
    defaults = conf / "spark-defaults.conf"
    lines = defaults.read_text("latin-1") if defaults.exists() else ""
    installed = re.findall(r"^[ \t]*spark\.jars[ \t=:]+(.*\S)", lines, re.MULTILINE)
    own = [settings["spark.jars"]] if "spark.jars" in settings else installed[-1:]
    return settings | {"spark.jars": ",".join([*own, *found])} if (found := jars()) else settings
