"""Saves a backup of today's stored format, with its answers: `python -m tests.operations.make_fixture`."""

import gzip
import json
import shutil
import socket
import sys
from pathlib import Path
from zipfile import ZipFile

from hub.db.migrate import revisions
from hub.entities.kinds import Kind
from hub.operations.backup.archive import FORMAT
from tests.support.answers import answer, questions
from tests.support.filling import fill
from tests.support.hubs import CHECKOUT, DATA, Hub

# The backup holds this path.
FOLDER = Path("/tmp/weft-fixture")


def main():
    backup = DATA / "backups" / f"format-{FORMAT}-revision-{revisions()[0]}.weft"
    FOLDER.mkdir()
    hub = Hub(FOLDER / "home")
    try:
        filled = fill(hub.start(), FOLDER)
        hub.sql("UPDATE agent_tokens SET host = 'elsewhere'")
        answers = [[question, answer(hub, question)] for question in questions(hub, filled)]
        kinds = {row[0] for row in hub.sql("SELECT kind FROM entities")}
        done = hub.cli("backup", backup)
        assert done.returncode == 0, done.stderr
        kept = {"secretKey": (hub.home / "secret.key").read_text(), "answers": answers}
    except Exception as error:
        error.add_note(f"The hub logged: {hub.log[-1500:]}")
        raise
    finally:
        hub.stop()
        shutil.rmtree(FOLDER)
    backup.chmod(0o644)
    backup.with_suffix(".json.gz").write_bytes(gzip.compress(json.dumps(kept, indent=1).encode(), mtime=0))

    with ZipFile(backup) as archive:
        tables = {
            Path(name).stem: archive.read(name).decode() for name in archive.namelist() if ".tsv" in name
        }
    for own in (str(CHECKOUT), f"\t{socket.gethostname()}\t"):
        assert not [name for name, rows in tables.items() if own in rows], f"The backup holds {own}."
    print(f"Saved {backup.relative_to(CHECKOUT)}: {len(tables)} tables and {len(answers)} answers.")
    if missing := [*(name for name, rows in tables.items() if not rows), *sorted(set(Kind) - kinds)]:
        sys.exit(f"It has nothing of these. Add them in tests/support/filling.py: {', '.join(missing)}")


if __name__ == "__main__":
    main()
