"""Builds the schema from the fields and aspects that are declared."""

import importlib
import pkgutil
from functools import cache

import strawberry
from strawberry.schema.config import StrawberryConfig

from hub.aspects import registry
from hub.entities.kinds import Kind
from hub.graphql import aspect_fields, fields
from hub.graphql.declare import Mutation, Query, Subscription, describe
from hub.graphql.execution import CheckedOnce, HubSchema, Named
from hub.graphql.nodes import Node, class_of
from hub.graphql.scalars import SCALARS


@cache
def build_schema() -> HubSchema:
    for module in pkgutil.iter_modules(fields.__path__):
        importlib.import_module(f"{fields.__name__}.{module.name}")
    for aspect in registry.built_in().values():
        aspect_fields.add_fields(aspect)
    strawberry.interface(Node, name="Entity", description=describe(Node))
    return HubSchema(
        types=[_close(class_of(kind)) for kind in Kind],
        query=_close(Query),
        mutation=_close(Mutation),
        subscription=_close(Subscription),
        extensions=[CheckedOnce, Named],
        config=StrawberryConfig(scalar_map=SCALARS),
    )


def _close(open_type: type) -> type:
    return strawberry.type(open_type, description=describe(open_type))


if __name__ == "__main__":
    print(build_schema().as_str())
