"""A real PostgreSQL and a real MariaDB on loopback TCP, with passwords, and sources that point at them."""

import getpass
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from hub.db.programs import find_programs
from tests.support.hubs import unique, wait_for
from tests.support.workers import succeeded

USER, PASSWORD = "analyst", "s3cr&t;Pa=ss"


class Server:
    type: str

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="weft-", dir="/tmp"))
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def sql(self, database, text):
        """The last statement's rows, each as a list of texts. A null is NULL."""
        done = subprocess.run(
            self._client(database), input=text, text=True, capture_output=True, env=self._environment
        )
        assert done.returncode == 0, done.stderr
        return [line.split("\t") for line in done.stdout.splitlines()]

    def new_database(self, setup=""):
        name = unique("remote")
        self.sql(self._first_database, f"CREATE DATABASE {name}")
        self.sql(name, setup)
        return name

    def connection(self, api, database, **more):
        """For createDataSource, with a new secret."""
        secret = unique("secret")
        mutation = "mutation($input: SetSecretInput!) { setSecret(input: $input) { id } }"
        api(mutation, input={"name": secret, "value": PASSWORD})
        place = {"type": self.type, "host": "127.0.0.1", "port": self.port, "database": database}
        return place | {"user": USER, "secret": secret} | more

    def new_source(self, api, database, **more):
        return new_source(api, self.connection(api, database, **more))

    @contextmanager
    def _running(self, command, stop_with, **how):
        with (self.folder / "log").open("w") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, cwd="/", **how)
        try:
            wait_for(lambda: process.poll() is not None or self._ready in (self.folder / "log").read_text())
            assert process.poll() is None, (self.folder / "log").read_text()
            yield self
        finally:
            process.send_signal(stop_with)
            process.wait()
            shutil.rmtree(self.folder)


class Postgres(Server):
    type, _first_database, _ready = "POSTGRESQL", "postgres", "ready to accept connections"
    _environment = os.environ | {"PGPASSWORD": PASSWORD, "PGTZ": "UTC", "PGCLIENTENCODING": "UTF8"}

    def running(self):
        programs, data = find_programs(None), self.folder / "data"
        how = {"user": "postgres" if os.geteuid() == 0 else None, "env": {"LC_ALL": "C"}}
        if how["user"]:
            shutil.chown(self.folder, how["user"])
        (self.folder / "password").write_text(PASSWORD)
        options = [f"-U{USER}", f"--pwfile={self.folder}/password", "-Ascram-sha-256", "-EUTF8", "--no-sync"]
        subprocess.run([programs / "initdb", *options, data], check=True, capture_output=True, cwd="/", **how)
        self._psql = programs / "psql"
        listening = ["-h127.0.0.1", f"-p{self.port}", "-k", "", "-F"]
        return self._running([programs / "postgres", "-D", data, *listening], signal.SIGINT, **how)

    def _client(self, database):
        place = ["-h127.0.0.1", f"-p{self.port}", f"-U{USER}", f"-d{database}"]
        return [self._psql, *place, "-XqAt", "-F\t", "-Pnull=NULL", "-vON_ERROR_STOP=1"]


class MariaDb(Server):
    type, _first_database, _ready = "MYSQL", "mysql", "ready for connections"
    _environment = os.environ | {"MYSQL_PWD": PASSWORD}

    def running(self):
        own = ["--no-defaults", f"--datadir={self.folder}/data", f"--user={getpass.getuser()}"]
        own += ["--innodb-log-file-size=4M", "--innodb-flush-log-at-trx-commit=0", "--debug-no-sync"]
        subprocess.run(["mariadb-install-db", *own, "--skip-test-db"], check=True, capture_output=True)
        (first := self.folder / "first.sql").write_text(
            f"GRANT ALL ON *.* TO '{USER}'@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
        )
        server = shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")
        listening = ["--bind-address=127.0.0.1", f"--port={self.port}", f"--socket={self.folder}/socket"]
        more = [f"--init-file={first}", "--skip-name-resolve", "--character-set-server=utf8mb4"]
        return self._running([server, *own, *listening, *more], signal.SIGKILL)

    def _client(self, database):
        place = ["-h127.0.0.1", f"-P{self.port}", f"-u{USER}", "--default-character-set=utf8mb4"]
        return ["mariadb", "--no-defaults", *place, "-BNr", database]


def new_source(api, connection):
    """Its name."""
    mutation = "mutation($input: CreateDataSourceInput!) { createDataSource(input: $input) { name } }"
    return api(mutation, input={"name": unique("source"), "connection": connection})["name"]


def register(api, fabric, source, schema, **more):
    mutation = "mutation($input: RegisterTablesInput!) { registerTables(input: $input) { id } }"
    sent = api(mutation, input={"source": source, "fabric": fabric.name, "schema": schema} | more)
    return succeeded(api, sent["id"])["answer"]


def map_table(api, fabric, source, table, **more):
    mutation = "mutation($input: MapTableInput!) { mapTable(input: $input) { id } }"
    sent = api(mutation, input={"source": source, "fabric": fabric.name, "table": table} | more)
    return succeeded(api, sent["id"])["answer"]
