"""Authorize AI agents' payments with Open Agent Passports."""

from collections.abc import Callable, Mapping
from pathlib import Path

from oapc.diagnostics import OapcError
from oapc.enforce.guard import Guard
from oapc.enforce.reservation import Denied
from oapc.enforce.watch import WatchedPolicy
from oapc.engine.policy import Policy
from oapc.model.decision import Decision

__version__ = "0.1.0"
__all__ = ["Decision", "Denied", "Guard", "OapcError", "Policy", "load"]


def load(
    passport: str | Path,
    pack: str | Path | None = None,
    *,
    host: Mapping[str, Callable[..., object]] | None = None,
) -> Policy:
    """Bind a passport to a pack. Raises OapcError if either cannot be used.

    `passport` is a .oap, JSON or YAML file, or a level. `pack` is a file or a built-in id.
    `host` maps the names of the validators and facts that an OAP pack needs to functions.
    The policy never changes, but a Guard that is given it follows edits to its files.
    """
    return WatchedPolicy.load(passport, pack, host)
