from hub.aspects.versioned import VersionedAspect
from hub.entities.kinds import Kind


class Config(VersionedAspect, name="config", on=(Kind.WORKFLOW,), paths=("workflows/{name}/config/",)):
    """A workflow's parameters and Spark settings, in one file for each fabric."""
