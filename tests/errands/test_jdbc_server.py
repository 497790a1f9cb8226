"""Spark's own server behind the door, and the wheel's beeline as its client."""

import os
import re
import socket
import struct
import subprocess
from contextlib import suppress
from pathlib import Path

import pyspark
from hypothesis import given
from hypothesis import strategies as st

from hub.agent.bi.ldap import parse_bind
from tests.support.access import revoke, user_with


def beeline(url, token, sql, folder):
    home = Path(pyspark.__file__).parent
    command = [home / "bin/beeline", "-u", url, "-n", "anyone", "-p", token, "--outputformat=csv2", "-e", sql]
    environment = os.environ | {
        "SPARK_HOME": str(home),
        "JAVA_TOOL_OPTIONS": f"-Duser.home={folder}",
    }
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=120, stdin=subprocess.DEVNULL
    )


def sign_in(port, token):
    """The connection, and whether SASL completed."""
    connection = socket.create_connection(("127.0.0.1", port), 30)
    for status, content in ((1, b"PLAIN"), (5, f"\0anyone\0{token}".encode())):
        connection.sendall(struct.pack(">BI", status, len(content)) + content)
    return connection, connection.recv(5, socket.MSG_WAITALL)[:1] == b"\x05"


def test_beeline_signs_in_with_a_token_for_as_long_as_it_may(worker, weft, hub, admin, tmp_path):
    db, fabric = worker.new_database(), worker.fabric.name
    worker.sql(f"CREATE TABLE {db}.t AS SELECT 41 + 1 AS answer")
    server = weft(f"jdbc start --fabric {fabric} --port 0 --json")
    port = int(re.search(r":(\d+)/", server["url"])[1])
    try:
        assert weft(f"jdbc list --fabric {fabric} --json") == [server]
        done = beeline(server["url"], admin.token, f"SELECT * FROM {db}.t", tmp_path)
        log = weft(f"errand show {server['errand']} --json")["log"]
        assert done.stdout.split()[-2:] == ["answer", "42"], done.stderr + log
        inner_port = int(re.search(r"own port is (\d+)", log)[1])
        # This agent shares the hub's OS user, so `use` is not enough.
        for token in ("", "weft_wrong", user_with(hub, ("use", worker.fabric.id)).token):
            assert [sign_in(one, token)[1] for one in (port, inner_port)] == [False, False]
        other = user_with(hub, ("admin", "hub"))
        connection, is_in = sign_in(port, other.token)
        assert is_in
        revoke(admin, other.id, "admin", "hub")
        assert connection.recv(1) == b""
        assert admin.token not in log
    finally:
        weft(f"jdbc stop --fabric {fabric}")
    with socket.socket() as probe:
        assert probe.connect_ex(("127.0.0.1", inner_port))


BIND = bytes.fromhex("3013020107600e020103040175") + b"\x80\x06secret"


@given(st.integers(0, len(BIND) - 1), st.binary(max_size=3))
def test_a_damaged_bind_is_refused_or_read_but_never_crashes(place, other):
    assert parse_bind(BIND) == (b"\x07", "secret")
    with suppress(ValueError):
        assert isinstance(parse_bind(BIND[:place] + other + BIND[place + 1 :])[1], str)
