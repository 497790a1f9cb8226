import os
import socket
import struct
from contextlib import suppress

import pytest
from hive_metastore.ThriftHiveMetastore import create_table_args
from hive_metastore.ttypes import GetTableRequest, MetaException, NoSuchObjectException
from hypothesis import given
from hypothesis import strategies as st
from thrift.Thrift import TApplicationException

from hub.access import local_peer
from hub.errors import HubError
from hub.hms_thrift.framing import MessageReader
from hub.metastore import codec
from tests.support.hive import table


def call(method, arguments=b"\0"):
    return struct.pack("!HHi", 0x8001, 1, len(method)) + method.encode() + bytes(4) + arguments


def test_an_unknown_method_leaves_the_connection_usable(hms, db):
    hms.create_table(table(db, "t"))
    with pytest.raises(TApplicationException) as refusal:
        hms.get_open_txns()
    assert refusal.value.type == TApplicationException.UNKNOWN_METHOD
    assert hms.get_table(db, "t") == hms.get_table_req(GetTableRequest(db, "t")).table


@pytest.mark.parametrize(
    ("message", "answer"),
    [
        (b"GET / HTTP/1.1\r\n\r\n", b"binary protocol"),
        (call("get_table", b"\x0b\x00\x01\x7f\xff\xff\xff"), b"LIMIT"),
        (call("get_table", b"\x0f\x00\x01\x0c\x7f\xff\xff\xff"), b"LIMIT"),
        (call("get_table", b"\x0c\x00\x01" * 1000), b"nests at most"),
        (call("get_table", b"\x63\x00\x01"), b"not a Thrift type"),
        (call("get_table"), b"needs the argument"),
        (call("create_table", b"\x0c\x00\x01\0\0"), b"not a valid table name"),
    ],
    ids=range(7),
)
def test_a_bad_message_gets_an_error_and_harms_no_other_client(fabric, hms, message, answer):
    with socket.create_connection(("127.0.0.1", fabric.port), timeout=20) as raw:
        raw.sendall(message)
        assert answer in raw.recv(4096)
    assert "default" in hms.get_all_databases()


@given(st.lists(st.integers(1, 40), min_size=1))
def test_messages_are_found_however_the_bytes_are_cut(sizes):
    arguments = codec.encode(
        create_table_args(table("d", "t", "a int,b string", "k int", parameters={"x": "y"}))
    )
    stream, reader, found = call("create_table", arguments) * 2, MessageReader(10_000), []
    while stream:
        size = sizes[len(stream) % len(sizes)]
        reader.feed(stream[:size])
        stream = stream[size:]
        found += iter(reader.next_message, None)
    assert [(message.method, message.arguments) for message in found] == [("create_table", arguments)] * 2


@given(st.lists(st.sampled_from([0, 0, 0, 1, 2, 8, 11, 12, 13, 15, 255])).map(bytes))
def test_any_bytes_give_a_whole_message_a_wait_or_a_coded_error(arguments):
    reader = MessageReader(10_000)
    reader.feed(call("create_table", arguments))
    with suppress(HubError):
        message = reader.next_message()
        assert message is None or (
            arguments.startswith(message.arguments) and message.arguments.endswith(b"\0")
        )


def test_a_wrong_token_is_refused_even_from_the_hubs_own_user(fabric):
    client = fabric.connect()
    with pytest.raises(MetaException, match="UNAUTHENTICATED"):
        client.set_ugi("admin", ["weft_wrong"])
    with pytest.raises(MetaException, match="UNAUTHENTICATED"):
        client.get_all_databases()


def test_a_token_carries_its_users_grants_whatever_name_is_claimed(hub, fabric, hms, db):
    hms.create_table(table(db, "t"))
    client = fabric.connect(hub.new_user().token)
    assert client.get_all_databases() == ["default"]
    assert client.get_all_tables(db) == []
    with pytest.raises(NoSuchObjectException):
        client.drop_table(db, "t", True)
    with pytest.raises(MetaException, match="FORBIDDEN"):
        client.create_table(table("default", "mine"))


@pytest.mark.parametrize("is_own_user", [local_peer.is_own_user, local_peer.found_by_lsof])
def test_only_an_open_socket_of_the_hubs_own_user_counts(is_own_user, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        with socket.create_connection(server.getsockname()) as client:
            ends = client.getsockname(), server.getsockname()
            assert is_own_user(*ends)
            with monkeypatch.context() as patch:
                patch.setattr(os, "geteuid", lambda: 54321)
                assert not is_own_user(*ends)
        assert not is_own_user(*ends)
