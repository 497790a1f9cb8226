from hub.aspects.versioned import VersionedAspect
from hub.entities.kinds import Kind


class Cells(VersionedAspect, name="cells", on=(Kind.NOTEBOOK,), paths=("notebooks/{name}.notebook",)):
    """A notebook's text, code and chart settings, without results."""
