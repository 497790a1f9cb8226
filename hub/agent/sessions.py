"""A task's own Spark session, which leaves nothing behind for the next task."""

import base64
import hashlib
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from hub.runtime import mapped

_CONNECT = "connect-"


class JvmSession:
    """On the JVM that the host holds."""

    def __init__(self, gateway: Any, is_first: bool) -> None:
        # The JVM ends when the host's end of this pipe closes.
        gateway.proc.stdin.close()
        address = gateway.gateway_parameters
        os.environ.update(PYSPARK_GATEWAY_PORT=str(address.port), PYSPARK_GATEWAY_SECRET=address.auth_token)
        self._spark: Any = SparkSession.builder.getOrCreate() if is_first else self._attach()
        del os.environ["PYSPARK_GATEWAY_PORT"], os.environ["PYSPARK_GATEWAY_SECRET"]
        self._context = self._spark.sparkContext._jsc.sc()
        if is_first:
            mapped.install(self._spark._jvm)
        # Its first use changes Hadoop's settings, which must not be blamed on the task.
        self._spark._jsparkSession.sessionState().analyzer()
        self._shared = self._shared_state()

    @staticmethod
    def _attach() -> SparkSession:
        SparkContext._ensure_initialized()
        jvm: Any = SparkContext._jvm
        session = jvm.SparkSession.getDefaultSession().get().newSession()
        context = jvm.JavaSparkContext(session.sparkContext())
        return SparkSession(SparkContext(conf=SparkConf(_jconf=context.getConf()), jsc=context), session)

    def has_stopped(self) -> bool:
        return bool(self._context.isStopped())

    def open(self, order: dict[str, Any], folder: Path) -> tuple[SparkSession, str]:
        """The session, and the application's id."""
        context = self._spark.sparkContext
        if archive := _write_modules(order, folder.parent):
            if archive.name in self._context.listFiles().mkString():
                context._python_includes.append(archive.name)
            else:
                context.addPyFile(str(archive))
            # Executors keep their Python workers, with what those imported, apart by environment.
            context.environment["WEFT_MODULES"] = archive.stem
            self._shared = self._shared_state()
        context.setJobDescription(order["title"])
        return self._spark, self._context.applicationId()

    def close(self) -> bool:
        """Ends what the task left running or cached. False if the JVM keeps something that it changed."""
        with suppress(Exception):  # The task may have done anything to it.
            if self.has_stopped():
                return False
            shared = self._spark._jsparkSession.sharedState()
            for query in _values(shared.activeStreamingQueries()):
                query.stop()
            self._context.cancelAllJobs()
            for rdd in _values(self._spark.sparkContext._jsc.getPersistentRDDs()):
                rdd.unpersist(False)
            return self._shared_state() == self._shared
        return False

    def _shared_state(self) -> list[str]:
        context, jvm = self._context, self._spark._jvm
        # Only a hash, since Py4J takes some 40 ms to hand over a long text.
        converters = getattr(jvm, "scala.collection.JavaConverters")
        hadoop = converters.asScalaIterator(context.hadoopConfiguration().iterator())
        added = (context.listJars(), context.listFiles(), context.listArchives())
        return [str(hadoop.toSet().hashCode()), *(paths.mkString() for paths in added)]


class ConnectSession:
    """On a Spark Connect server, which keeps sessions apart itself."""

    def has_stopped(self) -> bool:
        return False

    def open(self, order: dict[str, Any], folder: Path) -> tuple[SparkSession, str]:
        remote = order["remote"] if "/;" in order["remote"] else order["remote"].rstrip("/") + "/"
        for earlier in order["earlier_applications"]:
            if earlier.startswith(_CONNECT):
                self._spark = self._connect(f"{remote};session_id={earlier.removeprefix(_CONNECT)}")
                self.close()
        self._spark = self._connect(remote)
        # The server would go on with the query of a client that has gone.
        signal.signal(signal.SIGTERM, self._break_off)
        for name, value in order["settings"].items():
            if self._spark.conf.isModifiable(name):
                self._spark.conf.set(name, value)
        if archive := _write_modules(order, folder):
            self._spark.addArtifacts(str(archive), pyfile=True)
        return self._spark, _CONNECT + self._spark.session_id

    def close(self) -> bool:
        """Releasing a session ends its queries and streams."""
        with suppress(Exception):  # It may have been released before.
            self._spark.interruptAll()
        self._spark.stop()
        return True

    def _break_off(self, *_: object) -> None:
        self.close()
        os._exit(1)

    @staticmethod
    def _connect(remote: str) -> Any:
        return SparkSession.Builder().remote(remote).getOrCreate()


def _values(java_map: Any) -> list[Any]:
    """Py4J learns of an iterator's end by a Java exception, which is slow."""
    return list(java_map.values()) if len(java_map) else []


def _write_modules(order: dict[str, Any], folder: Path) -> Path | None:
    if not order["modules"]:
        return None
    content = base64.b64decode(order["modules"])
    archive = folder / f"weft_modules_{hashlib.sha256(content).hexdigest()[:24]}.zip"
    if not archive.exists():
        archive.write_bytes(content)
    sys.path.insert(0, str(archive))
    return archive
