"""What evaluation needs beyond the operators."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from oapc.model.operations import FAILURES, fail

Host = Mapping[str, Callable[..., object]]
Item = TypeVar("Item")


def settle(decisive: bool, items: Iterable[Item], test: Callable[[Item], bool]) -> bool:
    """`or` (decisive is true) or `and`, where a decisive item outweighs one that fails."""
    failure: Exception | None = None
    for item in items:
        try:
            if test(item) is decisive:
                return decisive
        except FAILURES as cause:
            failure = failure or cause
    if failure:
        raise failure
    return not decisive


def call_host(host: Host, name: str, *arguments: object) -> Any:
    try:
        return host[name](*arguments)
    except Exception as cause:
        fail(f"the host's `{name}` raised {cause!r}")
