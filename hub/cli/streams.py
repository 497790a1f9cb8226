"""`weft stream`: the group, and the commands that define streams and views."""

from typing import Annotated

import typer

from hub.cli.api import group, names_of

stream = group("stream", "Immutable facts, and views of them that are always up to date.")

StreamName = Annotated[str, typer.Argument(metavar="DB.NAME", autocompletion=names_of("stream"))]
ViewName = Annotated[str, typer.Argument(metavar="DB.NAME", autocompletion=names_of("dataset"))]
