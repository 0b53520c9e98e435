"""See why a chatbot forgets, on a real model. docs/reference/python.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from willviz.core.errors import Refusal
    from willviz.session.session import Session

__version__ = "0.1.0"
__all__ = ["Refusal", "Session", "__version__"]

_MODULES = {"Refusal": "willviz.core.errors", "Session": "willviz.session.session"}


def __getattr__(name: str) -> Any:
    """Every process of willviz's imports this file, and most need neither name."""
    if name not in _MODULES:
        raise AttributeError(f"module 'willviz' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
