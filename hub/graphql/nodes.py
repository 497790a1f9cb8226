"""One GraphQL type for each kind of entity. A kind needs a class here only once it has fields of its own."""

from typing import Any, ClassVar, TypeVar, cast
from uuid import UUID

import strawberry

from hub.catalog import entities as catalog
from hub.entities.kinds import Kind
from hub.entities.store import Entity
from hub.graphql.context import Info
from hub.graphql.declare import enum_type

enum_type(Kind)

N = TypeVar("N", bound="Node")

_CLASSES: dict[Kind, type["Node"]] = {}


class Node:
    """Anything in the graph: a stable id, a kind, a parent and a name. Everything more is an aspect."""

    entity: strawberry.Private[Entity]
    KIND: ClassVar[Kind]

    def __init_subclass__(cls, kind: Kind) -> None:
        cls.KIND, cls.__doc__ = kind, kind.rule.description
        _CLASSES[kind] = cls

    @classmethod
    def of(cls: type[N], entity: Entity) -> N:
        node_class: Any = class_of(entity.kind)
        return cast(N, node_class(entity=entity))

    @classmethod
    def maybe(cls: type[N], entity: Entity | None) -> N | None:
        return cls.of(entity) if entity else None

    @classmethod
    async def referenced(cls: type[N], info: Info, entity_id: UUID | None) -> N:
        assert entity_id
        # A batch for each field, so that the number of statements does not depend on timing.
        entity = await info.context.load(catalog.referenced, entity_id, group=info.field_name)
        assert entity, "entities are never removed, only marked as deleted"
        return cls.of(entity)


def class_of(kind: Kind) -> type[Node]:
    return _CLASSES.get(kind) or type(kind.title().replace("_", ""), (Node,), {}, kind=kind)


class Hub(Node, kind=Kind.HUB): ...


class User(Node, kind=Kind.USER): ...


class Team(Node, kind=Kind.TEAM): ...


class Fabric(Node, kind=Kind.FABRIC): ...


class Project(Node, kind=Kind.PROJECT): ...


class Workflow(Node, kind=Kind.WORKFLOW): ...


class Schema(Node, kind=Kind.SCHEMA): ...


class Dataset(Node, kind=Kind.DATASET): ...


class PhysicalDataset(Node, kind=Kind.PHYSICAL_DATASET): ...


class AspectDefinition(Node, kind=Kind.ASPECT_DEFINITION): ...


class Secret(Node, kind=Kind.SECRET): ...


class Report(Node, kind=Kind.REPORT): ...


class Term(Node, kind=Kind.TERM): ...


class Comment(Node, kind=Kind.COMMENT): ...


class Job(Node, kind=Kind.JOB): ...


class Stream(Node, kind=Kind.STREAM): ...


class Notebook(Node, kind=Kind.NOTEBOOK): ...


class Schedule(Node, kind=Kind.SCHEDULE): ...


class Agent(Node, kind=Kind.AGENT): ...


class Cluster(Node, kind=Kind.CLUSTER): ...


class DataSource(Node, kind=Kind.DATA_SOURCE): ...
