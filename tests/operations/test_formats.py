"""Every later version opens each stored format whole."""

import gzip
import json
from contextlib import contextmanager

import pytest

from hub.db.migrate import revisions
from hub.operations.backup.archive import FORMAT
from tests.support.answers import answer
from tests.support.hubs import DATA

REMAKE = "python -m tests.operations.make_fixture"
FIXTURES = sorted((DATA / "backups").glob("*.weft"))


@contextmanager
def with_advice():
    try:
        yield
    except Exception as error:
        error.add_note(
            f"If this fixture's revision is unreleased, and a table or an answer was changed on purpose, remake it "
            f"with `{REMAKE}`. "
            "Never remake that of a released one: write a migration that keeps its answers."
        )
        raise


def test_todays_format_has_a_fixture():
    assert f"format-{FORMAT}-revision-{revisions()[0]}" in [file.stem for file in FIXTURES], (
        f"Run `{REMAKE}`."
    )


@pytest.mark.parametrize("backup", FIXTURES, ids=lambda file: file.stem)
def test_a_fixture_restores_checks_clean_and_gives_its_answers(backup, new_hub, operate, tmp_path):
    kept, hub = json.loads(gzip.decompress(backup.with_suffix(".json.gz").read_bytes())), new_hub()
    (tmp_path / "secret.key").write_text(kept["secretKey"])
    with with_advice():
        # It refuses a key that does not open every secret.
        operate(hub, f"restore {backup} --keys {tmp_path}")
        assert operate(hub, "check")["findings"] == []
        hub.start()
        for question, expected in kept["answers"]:
            assert answer(hub, question) == expected, question
