"""The built-in aspects."""

import importlib
import pkgutil

from hub.aspects import builtin
from hub.aspects.base import DECLARED, Aspect
from hub.aspects.versioned import VersionedAspect
from hub.entities.kinds import Kind

for _module in pkgutil.iter_modules(builtin.__path__):
    importlib.import_module(f"{builtin.__name__}.{_module.name}")


def built_in() -> dict[str, type[Aspect]]:
    return dict(sorted(DECLARED.items()))


def versioned_on(kind: Kind) -> list[type[VersionedAspect]]:
    return [a for a in built_in().values() if issubclass(a, VersionedAspect) and kind in a.kinds]
