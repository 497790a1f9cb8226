"""What in a table's definition can make Spark run code, or open something other than the table's folder.

A definition with no such part is plain. Anything that is not known to be harmless counts as one.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from hub.files import locations
from hub.metastore.description import EXTERNAL, MANAGED, PROVIDER, VIEW, data_location, spark_schema
from hub.runtime import allowed

# Each part's name, as a message gives it, and its value.
Parts = set[tuple[str, str]]

_FORMATS = ("parquet", "orc", "csv", "json", "text")
_CLASS = re.compile(
    r"""org\.apache\.hadoop\.(
        mapred\.(SequenceFile|Text)InputFormat | hive\.serde2\.lazy\.LazySimpleSerDe
        | hive\.ql\.io\.( Hive(SequenceFile|IgnoreKeyText)OutputFormat | orc\.Orc(Serde|(In|Out)putFormat)
            | parquet\.(MapredParquet(In|Out)putFormat | serde\.ParquetHiveSerDe) ) )""",
    re.VERBOSE,
)
# Spark hands a table's options to Hadoop as settings, and many of those name classes or addresses.
_OPTION = re.compile(
    r"serialization\.format|header|sep|delimiter|quote|escape|encoding|charset|multiline|nullvalue"
    r"|dateformat|timestampformat|mode|inferschema|mergeschema|comment|linesep",
    re.IGNORECASE,
)
# It does the same with the properties of a table in Hive's own formats.
_BOOKKEEPING = re.compile(
    r"comment|transient_lastDdlTime|last_modified_(by|time)|COLUMN_STATS_ACCURATE|STATS_GENERATED\w*"
    r"|numFiles(ErasureCoded)?|numRows|(total|rawData)Size|EXTERNAL|DO_NOT_UPDATE_STATS"
    r"|spark\.sql\.(statistics\..*|sources\.schema.*|create\.version|partitionProvider)",
    re.DOTALL,
)
_HANDLERS = ("storage_handler", "table_type")
_VIEW_PROPERTY = re.compile(
    r"view\.(query\.out\.|sqlConfig\.|referredTemp|schemaMode$|default\.database$"
    r"|catalogAndNamespace\.(numParts|part\.1)$)"
)
_VIEWS_CATALOG = ("view.catalogAndNamespace.part.0", "spark_catalog")
_MEANING = re.compile(rf"view\.sqlConfig\.{allowed.SETTINGS.pattern}")
_COLUMN_NOTES = ("comment", "__CHAR_VARCHAR_TYPE_STRING", "__COLLATIONS", "jdbcClientType")
# A column's default is SQL, which Spark works out wherever the column is read or written.
_LITERAL = re.compile(
    r"""(?!.*\$\{)(?:((DATE|TIMESTAMP(_NTZ)?) ?)?('([^'\\]|\\.)*+')+|"[\w ]*")|-?[\d.]+[A-Z]{0,2}"""
    r"|TRUE|FALSE|NULL|CAST\(NULL AS \w+(\([\d,]+\))?\)|CURRENT_(DATE|TIMESTAMP)(\(\))?",
    re.IGNORECASE | re.DOTALL,
)


def of_table(table: Any) -> Parts:
    """Apart from its folder, and from a view's text, which Spark's own parser must judge."""
    parameters, provider = table.parameters, table.parameters.get(PROVIDER)
    options = dict(table.sd.serdeInfo.parameters)
    parts = classes(table.sd) | set(_in_schema(spark_schema(parameters)))
    parts |= {(f"property {name}", parameters[name]) for name in _HANDLERS if name in parameters}
    if table.tableType == VIEW and not provider:
        return parts | {
            (f"property {name}", value)
            for name, value in parameters.items()
            if name.startswith("view.") and not _VIEW_PROPERTY.match(name) and (name, value) != _VIEWS_CATALOG
        }
    if table.tableType not in (MANAGED, EXTERNAL) or not has_plain_format(table):
        parts |= {(f"format {provider or 'hive'}", "")} | _properties(parameters)
    elif not spark_schema(parameters):
        parts.add(("lack of a schema", ""))
    # Only in this spelling is it sure that Hadoop and the hub mean the same place.
    if options.get("path") == data_location(table):
        options.pop("path", None)
    return parts | _options(options)


def has_changed(old: Any, new: Any) -> bool:
    def whole(table: Any) -> tuple[Any, ...]:
        # A view's settings are dropped where it is not trusted.
        settings = {
            name: value for name, value in table.parameters.items() if is_view_setting_beyond_meaning(name)
        }
        return of_table(table), settings, table.viewExpandedText, table.parameters.get(PROVIDER)

    return whole(old) != whole(new)


def of_partition(table: Any, folder: str, partition: Any) -> Parts:
    """Classes count in any format: Spark may ask for partitions after another table has taken the name."""
    location, parts = partition.sd.location, classes(partition.sd) - classes(table.sd)
    if not locations.is_within(location, folder):
        parts.add(("location", location))
    if not has_plain_format(table):
        own, tables = (_options(sd.serdeInfo.parameters) for sd in (partition.sd, table.sd))
        parts |= (own - tables) | _properties(partition.parameters)
    return parts


def has_plain_format(table: Any) -> bool:
    return table.parameters.get(PROVIDER, "").lower() in _FORMATS


def is_view_setting_beyond_meaning(name: str) -> bool:
    """A view is stored with its maker's settings. They can define a catalog, with any address."""
    return name.startswith("view.sqlConfig.") and not _MEANING.match(name)


def classes(descriptor: Any) -> Parts:
    named = (descriptor.inputFormat, descriptor.outputFormat, descriptor.serdeInfo.serializationLib)
    return {(f"class {name}", "") for name in named if name and not _CLASS.fullmatch(name)}


def _options(options: dict[str, str]) -> Parts:
    return {
        (f"option {name}", value)
        for name, value in options.items()
        if not _OPTION.fullmatch(name) and not (name == "compression" and value.isalnum())
    }


def _properties(parameters: dict[str, str]) -> Parts:
    return {(f"property {k}", value) for k, value in parameters.items() if not _BOOKKEEPING.fullmatch(k)}


def _in_schema(text: str) -> Iterator[tuple[str, str]]:
    objects: list[list[tuple[str, Any]]] = []

    def keep(pairs: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
        objects.append(pairs)  # With a key that is there twice: Spark may take the other one.
        return pairs

    try:
        json.loads(text or "{}", object_pairs_hook=keep)
    except (ValueError, RecursionError):
        yield "schema", text
    for pairs in objects:
        for key, value in pairs:
            if (key, value) == ("type", "udt"):
                yield "user-defined type", repr(pairs)
            elif key == "metadata" and isinstance(value, list):
                yield from ((f"column's {note[0]}", note[1]) for note in value if _is_sql(note))


def _is_sql(note: Any) -> bool:
    return (
        isinstance(note, tuple)
        and isinstance(note[1], str)
        and note[0] not in _COLUMN_NOTES
        and not _LITERAL.fullmatch(note[1])
    )
