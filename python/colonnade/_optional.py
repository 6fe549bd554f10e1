"""Libraries that are imported on first use."""

import importlib
import sys
from typing import Any

from colonnade.errors import MissingDependencyError


def require(module: str, purpose: str) -> Any:
    """Imports `module`, or says how to install it."""
    try:
        return sys.modules.get(module) or importlib.import_module(module)
    except ModuleNotFoundError as error:
        library = module.partition(".")[0]
        if (error.name or "").partition(".")[0] != library:
            raise  # installed, but broken
        raise MissingDependencyError(f"{purpose} needs {library}: pip install {library}") from None


def is_instance(value: object, module: str, *classes: str) -> bool:
    """`isinstance` that imports nothing: a library that was never imported has no instances."""
    library = sys.modules.get(module)
    return library is not None and isinstance(value, tuple(getattr(library, name) for name in classes))
