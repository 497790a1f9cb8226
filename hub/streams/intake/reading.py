"""Reads JSON Lines or Avro, gzipped or not, as lists of valid and normalized facts."""

import codecs
import gzip
import json
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import fastavro
from pydantic_core import ValidationError, from_json

from hub.errors import HubError, Invalid, LimitExceeded
from hub.streams.intake.validating import Shape, refusal, validator_of
from hub.workflows.streams.stored_schema import tree_of

# What is in memory at once. Facts take several times more there.
CHUNK_BYTES = 4 * 2**20
LONGEST_LINE = 4 * 2**20
_AVRO_CHUNK = 20_000

Facts = list[dict[str, Any]]


def chunks(body: Path, shape: Shape) -> Iterator[Facts]:
    with body.open("rb") as raw:
        file: Any = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        try:
            yield from (_of_avro if file.peek(4).startswith(b"Obj\x01") else _of_lines)(file, shape)
        except HubError:
            raise
        except Exception as error:  # Each codec has errors of its own, and damage shows as any of them.
            raise Invalid(
                f"This Avro or gzip file cannot be read: {str(error)[:200] or type(error).__name__}. "
                "Check that it is whole. Nothing was appended."
            ) from None


def _of_lines(file: Any, shape: Shape) -> Iterator[Facts]:
    validator, number = validator_of(shape), 0

    def exactly(line: bytes) -> Any:
        """The quick parser reads each fraction as a float, which would round a long decimal."""
        try:
            from_json(line)
        except ValueError:
            return validator.validate_json(line)
        return validator.validate_python(json.loads(line, parse_float=Decimal))

    check = exactly if '"logicalType": "decimal"' in json.dumps(shape.tree) else validator.validate_json
    while text := file.read(CHUNK_BYTES) + file.readline(LONGEST_LINE + 1):
        facts = []
        for line in (text if number else text.removeprefix(codecs.BOM_UTF8)).splitlines():
            number += 1
            if len(line) > LONGEST_LINE:
                raise LimitExceeded(
                    f"Line {number} is over {LONGEST_LINE} bytes long. Put each fact on a line of its own."
                )
            try:
                facts.append(check(line))
            except ValidationError as error:
                if line.strip():
                    raise refusal(f"Line {number}", error) from None
        yield facts


def _of_avro(file: Any, shape: Shape) -> Iterator[Facts]:
    blocks: Any = fastavro.block_reader(file)
    check = validator_of(shape, tree_of(json.loads(blocks.metadata["avro.schema"]))).validate_python
    facts: Facts = []
    number = size = 0
    for block in blocks:
        for record in block:
            number += 1
            try:
                facts.append(check(record))
            except ValidationError as error:
                raise refusal(f"Record {number}", error) from None
            if len(facts) == _AVRO_CHUNK:
                yield facts
                facts, size = [], 0
        if (size := size + block.bytes_.tell()) > CHUNK_BYTES:
            yield facts
            facts, size = [], 0
    yield facts
