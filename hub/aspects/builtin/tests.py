from hub.aspects.versioned import VersionedAspect
from hub.entities.kinds import Kind


class Tests(VersionedAspect, name="tests", on=(Kind.WORKFLOW,), paths=("workflows/{name}/tests/",)):
    """A workflow's input rows and expected rows."""
