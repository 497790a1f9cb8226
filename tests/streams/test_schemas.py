"""Which Avro schemas a stream takes, and which changes to them."""

import io
import json
import random

import avro.schema
import fastavro
import pytest
from avro.compatibility import ReaderWriterCompatibilityChecker, SchemaCompatibilityType

from hub.workflows.faults import Fault
from hub.workflows.streams.avro_schema import type_of
from hub.workflows.streams.compatibility import first_problem
from hub.workflows.streams.definition import read_stream
from tests.support.streams import FIELDS, MILLIS, record

MICROS = {"type": "long", "logicalType": "timestamp-micros"}


def read(schema, settings='id = "id"\ntime = "at"'):
    text = schema if isinstance(schema, str) else json.dumps(schema, indent=1)
    return read_stream(
        "a.b", {"streams/a.b/stream.toml": settings.encode(), "streams/a.b/schema.avsc": text.encode()}
    )


def with_x(*rest):
    return record(*FIELDS, ("x", *rest)) if rest else record(*FIELDS)


def decimal(precision, scale):
    return {"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale}


def enum(*symbols, **more):
    return {"type": "enum", "name": "E", "symbols": list(symbols), **more}


def array(items):
    return {"type": "array", "items": items}


def inner(*fields):
    return record(*fields, name="Inner")


def test_columns_have_sparks_types():
    place = inner(("lat", "double"), ("tags", {"type": "map", "values": ["null", "int"]}))
    more = (("a", place), ("b", array("Inner")), ("c", ["null", decimal(9, 2)]), ("d", enum("A")))
    struct = "struct<lat:double,tags:map<string,int>>"
    assert read(record(*FIELDS[:2], *more) | {"namespace": "web"}).columns == {
        "id": "string",
        "at": "timestamp",
        "a": struct,
        "b": f"array<{struct}>",
        "c": "decimal(9,2)",
        "d": "string",
    }


@pytest.mark.parametrize(
    ("schema", "said"),
    [
        (with_x(inner(("next", ["null", "Inner"]))), "x.next holds Inner within itself"),
        (with_x(array("PageView")), "x holds PageView within itself"),
        (with_x(["int", "string"]), "x is a union"),
        (with_x("null"), "x has the type null"),
        (with_x("strng"), "x has the type strng"),
        (with_x(inner()), "x is a record with no fields"),
        (with_x(decimal(39, 0)), "x needs a precision"),
        (with_x({"type": "long", "logicalType": "time-micros"}), "x is time-micros on long"),
        (with_x("int", "seven"), "x has a default"),
        (with_x("int", 2**31), "x has a default"),
        (with_x(enum("A"), "B"), "x has a default"),
        (with_x(inner(("a", "int")), {}), "x has a default"),
        (record(*FIELDS, ("URL", "int")), "URL comes twice"),
        (record(*FIELDS, ("a-b", "int")), "a-b needs a name"),
        (record(*FIELDS, ("Fact_day", "int")), "Fact_day is named as a partition is"),
        (record(("id", "string"), ("at", ["null", MILLIS])), "at is a fact's time"),
        (record(("id", "double"), ("at", MILLIS)), "id is a fact's id"),
        (record(("key", "string"), ("at", MILLIS)), "no field 'id'"),
        ('"string"', "is no record"),
        ('{"type": "record", "name": "A"}', "lacks 'fields'"),
        ('{"type": "record", "name": "A", "fields": [7]}', "no Avro schema"),
        ('{\n"type": }', "schema.avsc:2:9: this is not JSON"),
    ],
)
def test_a_schema_that_spark_cannot_read_is_refused(schema, said):
    with pytest.raises(Fault) as fault:
        read(schema)
    assert said in str(fault.value)


def test_named_types_cannot_multiply_into_a_huge_schema():
    doubling = [(f"f{n}", record(("a", f"T{n - 1}"), ("b", f"T{n - 1}"), name=f"T{n}")) for n in range(1, 60)]
    with pytest.raises(Fault, match="over 2000 fields"):
        read(record(*FIELDS, ("f0", record(("a", "int"), name="T0")), *doubling))


@pytest.mark.parametrize(
    ("versions", "said"),
    [
        ([(), ("int", 1)], None),
        ([("int", 1), ()], None),
        ([("int", 1), ("int", 2)], None),
        ([(["null", "int"],), (["int", "null"],)], None),
        ([(enum("A", default="A"),), (enum("B", "A", default="A"),)], None),
        ([(), ("int",)], "x is new and has no default"),
        ([("int",), ()], "x had no default"),
        ([("int",), ("long",)], "x was int and would be long"),
        ([("string",), ("bytes",)], "x was string and would be bytes"),
        ([(MILLIS,), (MICROS,)], "x was long (timestamp-millis) and would be long (timestamp-micros)"),
        ([(decimal(9, 2),), (decimal(9, 3),)], "x was bytes (decimal(9,2))"),
        ([("int",), (["null", "int"],)], "x could not be null"),
        ([(["null", "int"],), ("int",)], "x could be null"),
        ([(enum("A"),), (enum("A", "B"),)], "x would gain the symbol B"),
        ([(enum("A", "B", default="A"),), (enum("A", default="A"),)], "x would lose the symbol B"),
        ([(array(inner(("a", "int"))),), (array(inner(("a", "string"))),)], "x.a was int"),
        ([("int", 1), (), ("string", "")], "x was int and would be string"),
        ([(), ("int", 1), ("int", 2)], "x has another default"),
        ([("int",), ("int", 1), ()], "x had no default"),
    ],
)
def test_a_change_must_suit_every_earlier_version(versions, said):
    *earlier, new = (type_of(with_x(*version)) for version in versions)
    problem = first_problem(earlier, new)
    assert said in str(problem) if said else problem is None


def test_what_is_let_through_is_compatible_for_avro_itself_and_keeps_its_values():
    chance, checker, allowed = random.Random(9), ReaderWriterCompatibilityChecker, 0
    choices = [("int", 1), ("long", 1), ("string", "s"), (["null", "int"], None), (array("int"), [])]

    def any_schema():
        chosen = {
            name: choices[n if chance.random() < 0.8 else chance.randrange(5)]
            for n, name in enumerate("abcd")
        }
        kept = {name: one for name, one in chosen.items() if chance.random() < 0.7}
        fields = [(name, *one[: 1 if chance.random() < 0.2 else 2]) for name, one in kept.items()]
        return record(("k", "int"), *fields), {"k": 0} | {name: one[1] for name, one in kept.items()}

    for _ in range(300):
        pair = [any_schema(), any_schema()]
        is_allowed = first_problem([type_of(pair[0][0])], type_of(pair[1][0])) is None
        old, new = (avro.schema.parse(json.dumps(schema)) for schema, _ in pair)
        verdicts = {checker().get_compatibility(*way).compatibility for way in ((old, new), (new, old))}
        assert is_allowed == (verdicts == {SchemaCompatibilityType.compatible}), pair
        for (writer, fact), (reader, _) in (pair, pair[::-1]) if is_allowed else ():
            fastavro.schemaless_writer(data := io.BytesIO(), writer, fact)
            found = fastavro.schemaless_reader(io.BytesIO(data.getvalue()), writer, reader)
            assert all(found[name] == fact[name] for name in found.keys() & fact.keys())
        allowed += is_allowed
    assert 30 < allowed < 270
