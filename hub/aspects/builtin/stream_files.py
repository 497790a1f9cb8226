from hub.aspects.versioned import VersionedAspect
from hub.entities.kinds import Kind


class AvroSchema(
    VersionedAspect,
    name="avroSchema",
    on=(Kind.STREAM,),
    paths=("streams/{name}/schema.avsc", "streams/{name}/stream.toml"),
):
    """The fields of a stream's facts, and which of them are the id and the time."""


class Views(VersionedAspect, name="views", on=(Kind.STREAM,), paths=("streams/{name}/views/",)):
    """The SQL of a stream's views."""
