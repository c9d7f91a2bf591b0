"""The spellings of `limits` in OAP passports, resolved for one pack."""

from dataclasses import dataclass
from typing import Any

from oapc import bounds
from oapc.diagnostics import Span
from oapc.files.document import Document, KeyPath
from oapc.model.operations import equal
from oapc.model.pack import Pack

ALIASES = {"allowed_merchants": "allowed_merchant_ids"}


@dataclass(frozen=True)
class Limits:
    document: Document
    capabilities: tuple[str, ...]
    nested: dict[str, Any]
    """All of the passport's limits, with `payments.charge` spelt as `payments`, `charge`."""
    granted: dict[str, Any]
    """Those under the pack's capabilities."""
    written: dict[str, Any]
    """Those, and then the ones at the top."""
    values: dict[str, Any]
    """Those, and then the pack's defaults."""

    def span(self, path: KeyPath) -> Span:
        """Where a limit stands, under whichever spelling the passport has."""
        holders = [("limits", *spelt) for c in self.capabilities for spelt in ((c,), c.split("."))]
        names = [alias for alias, name in ALIASES.items() if path[:1] == (name,)]
        paths = [path, *((name, *path[1:]) for name in names)]
        candidates = [(*holder, *rest) for holder in (*holders, ("limits",)) for rest in paths]
        return self.document.span(*max(candidates, key=self._steps_found))

    def _steps_found(self, path: KeyPath) -> tuple[bool, int]:
        value = self.document.data
        for count, step in enumerate(path):
            try:
                value = value[step]
            except (LookupError, TypeError):
                return False, count
        return True, len(path)


def resolve_limits(document: Document, pack: Pack) -> Limits:
    nested: dict[str, Any] = {}
    for key, value in document.data.get("limits", {}).items():
        for part in reversed(key.split(".", bounds.NESTING)):
            value = {part: value}
        nested = _merged(nested, _whole_numbers(value), document, ("limits", key))
    granted: dict[str, Any] = {}
    for capability in pack.capabilities:
        under: Any = nested
        for part in capability.split("."):
            under = under.get(part, {})
            if not isinstance(under, dict):
                message = f"the limits of {capability} must be an object"
                raise document.error(("limits", capability), message)
        granted = _merged(granted, under, document, ("limits", capability))
    where = ("limits", *pack.capabilities[:1])
    granted = _with_aliases(granted, document, where)
    written = _with_aliases(nested, document, where) | granted
    if not pack.imported and "recipient_limits" in pack.limits.by_name:
        written = _split_recipients(written, document, where)
    return Limits(
        document, pack.capabilities, nested, granted, written, {**pack.defaults, **written}
    )


def _merged(first: Any, second: Any, document: Document, where: KeyPath, name: str = "") -> Any:
    if isinstance(first, dict) and isinstance(second, dict):
        shared = first.keys() & second.keys()
        both = {
            key: _merged(first[key], second[key], document, where, key) for key in sorted(shared)
        }
        return first | second | both
    if not equal(first, second):
        raise document.error(where, f"two spellings of the limit `{name}` disagree", "keep one")
    return first


def _with_aliases(limits: dict[str, Any], document: Document, where: KeyPath) -> dict[str, Any]:
    aliased = {name: limits[alias] for alias, name in ALIASES.items() if alias in limits}
    merged: dict[str, Any] = _merged(limits, aliased, document, where)
    return merged


def _split_recipients(limits: dict[str, Any], document: Document, where: KeyPath) -> dict[str, Any]:
    """OAP lets a payout's recipient be `{id, limits}`. The language has two limits for that."""
    listed = limits.get("allowed_recipients")
    if not isinstance(listed, list) or not any(isinstance(entry, dict) for entry in listed):
        return limits
    names, own_limits = [], {}
    for index, entry in enumerate(listed):
        name = entry.get("id") if isinstance(entry, dict) else entry
        if not isinstance(name, str) or name in own_limits:
            path = (*where, "allowed_recipients", index)
            raise document.error(path, "each recipient needs an `id` of its own")
        names.append(name)
        if isinstance(entry, dict) and "limits" in entry:
            own_limits[name] = entry["limits"]
    merged: dict[str, Any] = _merged(limits, {"recipient_limits": own_limits}, document, where)
    return merged | {"allowed_recipients": names}


def _whole_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [item if type(item) is str else _whole_numbers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
