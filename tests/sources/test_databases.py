"""Tables that are mapped to a real PostgreSQL and MariaDB, on an agent's Spark."""

import pytest

from tests.support.databases import register
from tests.support.hubs import unique

IN_POSTGRES = """
CREATE TYPE mood AS ENUM ('calm', 'wild');
CREATE TABLE "Odd ""Name"" " (
    "Id" int PRIMARY KEY, "a.b, c" text, loose numeric, exact numeric(30,10), wide numeric(50,2), price money,
    naive timestamp, zoned timestamptz, day date, clock time, span interval, doc jsonb, key uuid, mood mood,
    code char(4), flag bool, bytes bytea, tags text[], ratio float8
);
INSERT INTO "Odd ""Name"" " VALUES (
    1, 'né\\', 1.5, 12345678901234567890.0123456789, 1234567890123456789012345678901234567890.12, 92233720368547.75,
    '2021-03-14 02:30:00.123456', '2021-03-14 02:30:00+02', '2020-02-29', '23:59:59.5', '1 day', '{"a": 1}',
    'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'wild', 'ab', true, '\\x00ff', '{x,"y z"}', 0.1
);
INSERT INTO "Odd ""Name"" " ("Id") VALUES (2);
CREATE TABLE copied (LIKE "Odd ""Name"" ");
CREATE SCHEMA other;
CREATE TABLE other.hidden (id int);
"""
IN_MARIADB = """
SET time_zone = '+00:00';
CREATE TABLE `Odd ``Name` (
    Id int PRIMARY KEY, `a.b, c` text, small tinyint(1), byte tinyint unsigned, big bigint unsigned, word int unsigned,
    exact decimal(30,10), naive datetime(6), zoned timestamp(6) NULL, day date, clock time, yr year, doc json,
    mood enum('calm', 'wild'), bytes varbinary(9)
);
INSERT INTO `Odd ``Name` VALUES (
    1, 'né😀', 7, 255, 18446744073709551615, 4294967295, 12345678901234567890.0123456789, '2021-03-14 02:30:00.123456',
    '2021-03-14 00:30:00', '2020-02-29', '100:00:00', 2020, '{"a": 1}', 'wild', x'0041'
);
INSERT INTO `Odd ``Name` (Id) VALUES (2);
CREATE TABLE copied LIKE `Odd ``Name`;
"""
IN_BOTH = {
    "Id": ("int", "1"),
    "exact": ("decimal(30,10)", "12345678901234567890.0123456789"),
    "naive": ("timestamp_ntz", "2021-03-14 02:30:00.123456"),
    "zoned": ("timestamp", "2021-03-14 00:30:00"),
    "day": ("date", "2020-02-29"),
    "doc": ("string", '{"a": 1}'),
    "mood": ("string", "wild"),
}
FROM_POSTGRES = IN_BOTH | {
    "a.b, c": ("string", "né\\"),
    "loose": ("decimal(38,18)", "1.500000000000000000"),
    "wide": ("string", "1234567890123456789012345678901234567890.12"),
    "price": ("decimal(23,4)", "92233720368547.7500"),
    "clock": ("string", "23:59:59.5"),
    "span": ("string", "1 day"),
    "key": ("string", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    "code": ("string", "ab"),
    "flag": ("boolean", "true"),
    "bytes": ("binary", "00FF"),
    "tags": ("array<string>", "[x, y z]"),
    "ratio": ("double", "0.1"),
}
FROM_MARIADB = IN_BOTH | {
    "a.b, c": ("string", "né😀"),
    "small": ("tinyint", "7"),
    "byte": ("smallint", "255"),
    "big": ("decimal(20,0)", "18446744073709551615"),
    "word": ("bigint", "4294967295"),
    "clock": ("string", "100:00:00"),
    "yr": ("smallint", "2020"),
    "bytes": ("binary", "0041"),
}


@pytest.mark.parametrize(
    ("kind", "setup", "odd", "expected"),
    [
        ("postgres", IN_POSTGRES, '"Odd ""Name"" "', FROM_POSTGRES),
        ("mariadb", IN_MARIADB, "`Odd ``Name`", FROM_MARIADB),
    ],
    ids=["postgres", "mariadb"],
)
def test_values_are_read_and_written_as_they_are(request, worker, admin, kind, setup, odd, expected):
    server, db = request.getfixturevalue(kind), unique("db")
    remote = server.new_database(setup)
    done = register(admin, worker.fabric, server.new_source(admin, remote), db)
    assert [one["outcome"] for one in done] == ["created", "created"]
    table = done[0]["table"]
    columns = worker.sql(f"DESCRIBE {table}")
    as_text = ", ".join(f"{'hex' if t == 'binary' else 'string'}(`{name}`)" for name, t, _ in columns)
    full, empty = worker.sql(f"SET TIME ZONE 'UTC'; SELECT {as_text} FROM {table} ORDER BY id")
    assert {name: (t, value) for (name, t, _), value in zip(columns, full, strict=True)} == expected
    assert set(empty[1:]) == {None}
    worker.sql(f"INSERT INTO {db}.copied SELECT * FROM {table}")
    assert server.sql(remote, "SELECT * FROM copied ORDER BY 1") == server.sql(
        remote, f"SELECT * FROM {odd} ORDER BY 1"
    )
