"""Where a master dataset's files are. An hour is counted from 1970, in UTC."""

from datetime import datetime, timedelta
from uuid import UUID

_EPOCH = datetime(1970, 1, 1)


def partition_values(hour: int) -> list[str]:
    start = _EPOCH + timedelta(hours=hour)
    return [str(part) for part in (start.year, start.month, start.day, start.hour)]


def hour_folder(location: str, hour: int) -> str:
    return "{}/year={}/month={}/day={}/hour={}".format(location, *partition_values(hour))


def batch_file(location: str, upload: UUID, hour: int) -> str:
    return f"{hour_folder(location, hour)}/{upload.hex}.avro"


def hidden_folder(location: str, upload: UUID) -> str:
    """Spark passes over names that begin with a dot."""
    return f"{location}/.uploads/{upload.hex}"


def hidden_file(folder: str, hour: int) -> str:
    return f"{folder}/{hour}.avro"
