"""What an aspect's class says about it. Storage, validation and GraphQL all follow from that."""

from typing import Any, ClassVar, Literal, NewType, Self

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from hub.entities.kinds import Kind
from hub.errors import Invalid

# Who may set an aspect: anyone with `write` on its entity, an admin of the hub, or the hub alone.
SetBy = Literal["writer", "admin", "hub"]

# For numbers beyond GraphQL's Int, which has 32 bits.
Long = NewType("Long", int)

DECLARED: dict[str, type["Aspect"]] = {}


class Part(BaseModel):
    """An object inside an aspect. A field's docstring becomes its description in GraphQL."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        extra="forbid",
        use_attribute_docstrings=True,
        allow_inf_nan=False,
    )


class Aspect(Part):
    aspect_name: ClassVar[str]
    kinds: ClassVar[tuple[Kind, ...]]
    set_by: ClassVar[SetBy]

    def __init_subclass__(
        cls, *, name: str | None = None, on: tuple[Kind, ...] = (), set_by: SetBy = "writer"
    ) -> None:
        super().__init_subclass__()
        if name is None:
            return  # A base for other aspects.
        if name in DECLARED:
            raise TypeError(f"Two classes declare the aspect {name}.")
        cls.aspect_name, cls.kinds, cls.set_by = name, on, set_by
        DECLARED[name] = cls

    @classmethod
    def parse(cls, document: Any) -> Self:
        try:
            return cls.model_validate(document)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc'])) or 'document'}: {e['msg']}" for e in error.errors()[:5])
            raise Invalid(f"This is not a valid {cls.aspect_name} aspect. {'; '.join(faults)}.") from None

    def document(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True)
