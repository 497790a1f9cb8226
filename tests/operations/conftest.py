import json
import shlex

import pytest
from typer.testing import CliRunner

from hub.cli.main import app


@pytest.fixture(scope="session")
def operate():
    """Runs a command on a hub's home in this process, which is quicker than a new one. It gives the JSON."""

    def run(hub, line):
        environment = {"WEFT_HOME": str(hub.home), "WEFT_DATABASE_URL": hub.database_url}
        result = CliRunner().invoke(
            app, [*shlex.split(line), "--json"], env=environment, catch_exceptions=False
        )
        answer = json.loads(result.stdout)
        assert result.exit_code == bool(answer.get("findings")), result.output
        return answer

    return run
