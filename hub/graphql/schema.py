"""Builds the schema from the fields and aspects that are declared."""

import importlib
import logging
import pkgutil
from functools import cache
from typing import Any

import strawberry
from graphql import GraphQLError
from strawberry.schema.config import StrawberryConfig

from hub.aspects import registry
from hub.entities.kinds import Kind
from hub.errors import HubError, Invalid
from hub.graphql import aspect_fields, fields
from hub.graphql.declare import Mutation, Query, describe
from hub.graphql.nodes import Node, class_of
from hub.graphql.scalars import SCALARS

log = logging.getLogger(__name__)


class _Schema(strawberry.Schema):
    def process_errors(self, errors: list[GraphQLError], execution_context: Any = None) -> None:
        """Gives every error its code, and hides the text of those that were not written for users."""
        for error in errors:
            cause: Exception | None = error
            while isinstance(cause, GraphQLError):
                cause = cause.original_error
            if isinstance(cause, HubError):
                code = cause.code
            elif not error.path:
                code = Invalid.code  # It did not get as far as a resolver.
            else:
                log.error("The GraphQL field %s failed.", error.path, exc_info=cause or error)
                code, error.message = HubError.code, "The hub failed. Its log has the details."
            error.extensions = {"code": code}


@cache
def build_schema() -> strawberry.Schema:
    for module in pkgutil.iter_modules(fields.__path__):
        importlib.import_module(f"{fields.__name__}.{module.name}")
    for aspect in registry.built_in().values():
        aspect_fields.add_fields(aspect)
    strawberry.interface(Node, name="Entity", description=describe(Node))
    return _Schema(
        types=[_close(class_of(kind)) for kind in Kind],
        query=_close(Query),
        mutation=_close(Mutation),
        config=StrawberryConfig(scalar_map=SCALARS),
    )


def _close(open_type: type) -> type:
    return strawberry.type(open_type, description=describe(open_type))
