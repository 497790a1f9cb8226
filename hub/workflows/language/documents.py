"""The JSON objects that commands take."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    RootModel,
    StrictBool,
    TypeAdapter,
    model_validator,
)
from pydantic.alias_generators import to_camel
from pydantic_core import PydanticCustomError

from hub.workflows.data_sources import SourceType
from hub.workflows.definition import Value
from hub.workflows.jobs import Name, Names, ParameterName, Parameters, Seconds, spelled

SchemaName = Annotated[str, spelled(r"\w{1,240}", "use ASCII letters, digits and '_'")]
TableName = Annotated[
    str, spelled(r"(\w+\.)?\w+", "write TABLE or SCHEMA.TABLE, in ASCII letters and digits")
]
ParameterChanges = dict[ParameterName, Value | None]
Options = dict[str, Annotated[str, BeforeValidator(lambda value: _as_text(value))]]
# JobFailed is JOB_FAILED.
_AS_CONSTANT = BeforeValidator(lambda word: re.sub("(?<=[a-z])(?=[A-Z])", "_", str(word)).upper())


def _as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool | int | float) else value


class Document(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)

    @model_validator(mode="before")
    @classmethod
    def _has_only_known_keys(cls, given: Any) -> Any:
        shown = [to_camel(name) for name in cls.model_fields]
        for key in given if isinstance(given, dict) else ():
            if to_camel(key) not in shown:
                advice = f"expected one of the keys {', '.join(shown)}"
                if "secret" in shown and re.search("(?i)pass|key|token", key):
                    advice = 'a script holds no password. Use `create secret`, and name that under "secret"'
                raise PydanticCustomError("unknown_key", advice, {"key": key})
        return given

    def given(self, *without: str) -> dict[str, Any]:
        """The keys that the script wrote, as GraphQL spells them."""
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude=set(without))


class Labels(Document):
    description: str | None = None
    tags: list[str] | None = None
    # Each as user:NAME or team:NAME.
    owners: list[str] | None = None


class NewSchema(Labels):
    name: SchemaName


class ProjectChange(Labels):
    name: Name | None = None


class NewProject(Labels):
    name: Name


def _kept_as_written(text: str) -> str:
    TypeAdapter(Seconds).validate_python(text)
    return text


Duration = Annotated[str, AfterValidator(_kept_as_written)]


class JobChange(Document):
    description: str | None = None
    max_concurrent_runs: int | None = Field(None, ge=1, strict=True)
    timeout: Duration | None = None
    cluster: Name | None = None
    parameters: ParameterChanges | None = None


class NewJob(JobChange):
    name: Name


class TaskChange(Document):
    description: str | None = None
    after: Names | None = None
    parameters: ParameterChanges | None = None
    retries: int | None = Field(None, ge=0, strict=True)
    retry_delay: Duration | None = None
    timeout: Duration | None = None
    appends: StrictBool | None = None
    retry_appends: StrictBool | None = None
    cluster: Name | None = None


class NewTask(TaskChange):
    name: Name


class RunContext(Document):
    schema_name: SchemaName | None = None
    parameters: Parameters | None = None
    fabric: Name | None = None


class ScheduleChange(Document):
    name: Name | None = None
    description: str | None = None
    expression: str | None = None
    time_zone: str | None = None
    after_job: str | None = None
    after_dataset: TableName | None = None
    partition: str | None = None
    run_as: str | None = None
    context: RunContext = RunContext()


class NewSchedule(ScheduleChange):
    name: Name
    paused: StrictBool = False

    @model_validator(mode="after")
    def _has_one_trigger(self) -> Self:
        if sum(one is not None for one in (self.expression, self.after_job, self.after_dataset)) != 1:
            raise ValueError("expected exactly one of the keys expression, afterJob and afterDataset")
        return self


class Channel(Document):
    channel_type: Annotated[Literal["USER_EMAIL", "EMAIL", "WEBHOOK"], _AS_CONSTANT] = "USER_EMAIL"
    # The address or URL.
    target: str | None = None


class Subscription(Document):
    trigger: Annotated[Literal["JOB_FAILED", "JOB_COMPLETED", "JOB_LATE", "AGENT_LOST"], _AS_CONSTANT]
    channel: Channel = Channel()
    late_after: Seconds | None = None
    fabric: Name | None = None


class SourceChange(Labels):
    name: Name | None = None
    host: str | None = None
    port: int | None = None
    database: str | None = None
    url: str | None = None
    driver: str | None = None
    path: str | None = None
    user: str | None = None
    secret: Name | None = None
    options: Options = {}
    agents: list[str] = []


class NewSource(SourceChange):
    name: Name
    type: Annotated[SourceType, BeforeValidator(lambda word: str(word).lower())]


class Registering(Document):
    remote_schema: str | None = None
    tables: list[str] | None = None
    prefix: str | None = None
    options: Options = {}


class TableChange(Labels):
    source: Name | None = None
    remote_schema: str | None = None
    remote_table: str | None = None
    path: str | None = None
    format: str | None = None
    options: Options = {}
    aliases: dict[str, str] = {}
    column_names: list[str] = []
    types: dict[str, str] = {}


class NewTable(TableChange):
    name: TableName
    source: Name


DOCUMENTS: dict[str, type[BaseModel]] = {
    "create_schema": NewSchema,
    "alter_schema": Labels,
    "create_project": NewProject,
    "alter_project": ProjectChange,
    "create_job": NewJob,
    "alter_job": JobChange,
    **dict.fromkeys(("add_task", "add_nested_job", "add_workflow"), NewTask),
    "alter_task": TaskChange,
    "exec_job": RootModel[Parameters],
    "create_schedule": NewSchedule,
    "alter_schedule": ScheduleChange,
    "subscribe": Subscription,
    "create_source": NewSource,
    "alter_source": SourceChange,
    "register_tables": Registering,
    "create_table": NewTable,
    "alter_table": TableChange,
}
