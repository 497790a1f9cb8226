import sys

import pytest

from tests.support.hubs import Refusal
from tests.support.repos import Project

HUB_WITH_MORE_ASPECTS = '''
from pydantic import Field

from hub.aspects.base import Aspect, Long, Part
from hub.aspects.versioned import VersionedAspect
from hub.cli.main import main
from hub.entities.kinds import Kind


class Archive(Part):
    """Where old rows go."""

    largest_bytes: Long
    labels: dict[str, str] = {}


class Retention(Aspect, name="retention", on=(Kind.PROJECT,)):
    """How long rows are kept."""

    days: int = Field(gt=0)
    archives: list[Archive] = []


class Notes(VersionedAspect, name="notes", on=(Kind.WORKFLOW,), paths=("workflows/{name}/NOTES.md",)):
    """What a workflow's authors wrote about it."""


main()
'''


def test_an_aspects_class_is_all_that_it_takes_to_find_it_typed_in_graphql(new_hub, tmp_path):
    hub = new_hub(command=[sys.executable, "-c", HUB_WITH_MORE_ASPECTS]).start()
    project = Project(hub, tmp_path)
    retention = {"days": 30, "archives": [{"largestBytes": 2**40, "labels": {"tier": "cold"}}]}
    set_it = (
        "mutation($id: ID!, $input: RetentionInput!) { setRetention(entity: $id, input: $input) { days } }"
    )
    assert hub.admin(set_it, id=project.id, input=retention) == {"days": 30}
    with pytest.raises(Refusal, match=r"INVALID.*days.*greater than 0"):
        hub.admin(set_it, id=project.id, input={"days": 0})

    commit = project.save({"workflows/w/NOTES.md": "Slow on Mondays."})
    read = hub.admin("""{ projects { nodes {
        retention { days archives { largestBytes labels } }
        workflows { nodes { notes { commit files { content } } } } } } }""")["nodes"][0]
    assert read["retention"] == retention
    assert read["workflows"]["nodes"] == [
        {"notes": {"commit": commit, "files": [{"content": "Slow on Mondays."}]}}
    ]

    typed = hub.admin(
        '{ __type(name: "Retention") { description fields { name type { ofType { name } } } } }'
    )
    assert typed["description"] == "How long rows are kept."
    assert typed["fields"][0] == {"name": "days", "type": {"ofType": {"name": "Int"}}}
