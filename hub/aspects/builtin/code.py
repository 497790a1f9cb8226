from hub.aspects.versioned import VersionedAspect
from hub.entities.kinds import Kind


class Code(
    VersionedAspect,
    name="code",
    on=(Kind.WORKFLOW,),
    paths=("workflows/{name}/workflow.toml", "workflows/{name}/steps/"),
):
    """A workflow's definition and its steps."""
