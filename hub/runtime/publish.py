"""Replaces a table's rows without a moment at which they are missing or half there.

Spark's own overwrite deletes the old files first. Here the rows go to a new folder, and one metastore
call then switches the table's location and columns together, which no SQL statement can.
"""

import json
import uuid
from typing import Any, cast

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

_PROVIDER = "spark.sql.sources.provider"
_SCHEMA = "spark.sql.sources.schema"
_PARQUET = "org.apache.hadoop.hive.ql.io.parquet"


class Refused(Exception):
    pass


class Publisher:
    def __init__(self, spark: SparkSession) -> None:
        self._spark = spark
        self._jvm = cast(Any, spark._jvm)
        self._hive = self._jvm.org.apache.hadoop.hive
        self._api = self._hive.metastore.api
        self._hadoop = spark._jsparkSession.sessionState().newHadoopConf()
        configuration = self._hive.conf.HiveConf(self._hadoop, self._hadoop.getClass())
        self._client = self._hive.metastore.HiveMetaStoreClient(configuration)
        self._staged: dict[str, tuple[str, StructType]] = {}

    def stage(self, dataset: str, rows: DataFrame) -> int:
        """Writes the rows to a folder that no table points at yet, and counts them."""
        database, name = dataset.split(".")
        self._existing(database, name)
        if not self._spark.catalog.databaseExists(database):
            self._spark.sql(f"CREATE DATABASE IF NOT EXISTS `{database}`")
        folder = f"{self._client.getDatabase(database).getLocationUri()}/{name}-{uuid.uuid4().hex[:12]}"
        self._staged[dataset] = folder, rows.schema
        rows.write.parquet(folder)
        written = self._spark.read.parquet(folder)
        # Read back, the schema is the one that Spark would store: every column may be null.
        self._staged[dataset] = folder, written.schema
        return written.count()

    def switch(self) -> None:
        for dataset in list(self._staged):
            database, name = dataset.split(".")
            existing = self._existing(database, name)
            table = existing or self._new_table(database, name)
            old_folder = table.getSd().getLocation()
            # From here on the folder is kept, since a call that fails may still have been carried out.
            self._point(table, *self._staged.pop(dataset))
            if existing:
                context = self._api.EnvironmentContext({"weft.retire.old.location": "true"})
                self._client.alter_table_with_environmentContext(database, name, table, context)
                self._close_to_writers(old_folder)
            else:
                self._client.createTable(table)

    def close(self) -> None:
        """Removes the folders that were never switched to."""
        for folder, _ in self._staged.values():
            path = self._jvm.org.apache.hadoop.fs.Path(folder)
            path.getFileSystem(self._hadoop).delete(path, True)
        self._client.close()

    def _close_to_writers(self, folder: str) -> None:
        """A session that has cached the old location would append there unseen. This makes it fail instead.

        Spark writes through a folder named `_temporary`, and its readers ignore a file of that name.
        """
        path = self._jvm.org.apache.hadoop.fs.Path(folder, "_temporary")
        files = path.getFileSystem(self._hadoop)
        if files.exists(path.getParent()):
            files.delete(path, True)
            files.createNewFile(path)

    def _existing(self, database: str, name: str) -> Any:
        if not self._client.tableExists(database, name):
            return None
        table = self._client.getTable(database, name)
        is_plain = not table.getPartitionKeysSize() and table.getTableType() == "MANAGED_TABLE"
        parameters = dict(table.getParameters())
        if (
            not is_plain
            or parameters.get(_PROVIDER, "").lower() != "parquet"
            or f"{_SCHEMA}.numBuckets" in parameters
        ):
            raise Refused(
                f"{database}.{name} is not a managed Parquet table without partitions or buckets. "
                "Drop it, or write another dataset."
            )
        return table

    def _new_table(self, database: str, name: str) -> Any:
        descriptor = self._api.StorageDescriptor()
        descriptor.setInputFormat(f"{_PARQUET}.MapredParquetInputFormat")
        descriptor.setOutputFormat(f"{_PARQUET}.MapredParquetOutputFormat")
        descriptor.setSerdeInfo(self._api.SerDeInfo(name, f"{_PARQUET}.serde.ParquetHiveSerDe", {}))
        descriptor.setNumBuckets(-1)
        owner, parameters = (
            self._spark.sparkContext.sparkUser(),
            {"spark.sql.create.version": self._spark.version},
        )
        return self._api.Table(
            name, database, owner, 0, 0, 0, descriptor, [], parameters, None, None, "MANAGED_TABLE"
        )

    def _point(self, table: Any, folder: str, schema: StructType) -> None:
        descriptor, parameters = table.getSd(), dict(table.getParameters())
        old_fields = json.loads(parameters.get(_SCHEMA, "{}")).get("fields", [])
        comments = {field["name"].lower(): field["metadata"].get("comment") for field in old_fields}
        for column in schema:
            if comment := column.metadata.get("comment") or comments.get(column.name.lower()):
                column.metadata["comment"] = comment
        descriptor.setCols(self._hive_columns(schema))
        descriptor.setLocation(folder)
        descriptor.getSerdeInfo().putToParameters("path", folder)
        outdated = (_SCHEMA, "spark.sql.statistics", "transient_lastDdlTime", "numRows", "rawDataSize")
        kept = {key: value for key, value in parameters.items() if not key.startswith(outdated)}
        table.setParameters(kept | {_PROVIDER: "parquet", _SCHEMA: schema.json()})

    def _hive_columns(self, schema: StructType) -> list[Any]:
        """Where Hive cannot express the schema, the placeholder that Spark itself stores."""
        columns = [(c.name, c.dataType.simpleString(), c.metadata.get("comment")) for c in schema]
        try:
            for _, type_name, _ in columns:
                self._hive.serde2.typeinfo.TypeInfoUtils.getTypeInfoFromTypeString(type_name)
            fits = not any("," in name for name, _, _ in columns)
        except PySparkException:
            fits = False
        return [self._api.FieldSchema(*c) for c in (columns if fits else [("col", "array<string>", None)])]
