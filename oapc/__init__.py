"""Authorize AI agents' payments with Open Agent Passports."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oapc.diagnostics import OapcError
    from oapc.enforce.guard import Guard
    from oapc.enforce.reservation import Denied
    from oapc.enforce.watch import load
    from oapc.engine.policy import Policy
    from oapc.model.decision import Decision

__version__ = "0.1.0"
__all__ = ["Decision", "Denied", "Guard", "OapcError", "Policy", "load"]

# Imported on first use, so that a command pays only for what it needs.
_MODULES = {
    "Decision": "model.decision",
    "Denied": "enforce.reservation",
    "Guard": "enforce.guard",
    "OapcError": "diagnostics",
    "Policy": "engine.policy",
    "load": "enforce.watch",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'oapc' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"oapc.{_MODULES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
