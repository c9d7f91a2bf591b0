"""Data read from a file, which can say where each of its values stands."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from oapc import bounds
from oapc.diagnostics import OapcError, Source, Span, error

KeyPath = tuple[str | int, ...]
Places = Mapping[KeyPath, tuple[int, int]]
DATA_TOKEN = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?|[{}\[\],]|[^\s{}\[\],:"]+')


@dataclass(frozen=True)
class Document:
    source: Source
    data: Any
    find_places: Callable[[], Places]

    @cached_property
    def _places(self) -> Places:
        return self.find_places()

    def span(self, *path: str | int) -> Span:
        """Where the key or list item at `path` stands, or the nearest thing that holds it."""
        while path and path not in self._places:
            path = path[:-1]
        return Span(self.source, *self._places.get(path, (0, 0)))

    def at(self, path: KeyPath) -> Any:
        return value_at(self.data, path)

    def error(self, path: KeyPath, message: str, help: str | None = None) -> OapcError:
        return error(message, self.span(*path), help)


def value_at(value: Any, path: KeyPath) -> Any:
    for step in path:
        value = value[step]
    return value


def dotted(path: KeyPath) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")


def duplicate_key(key: str, span: Span) -> OapcError:
    return error(f"duplicate key `{key}`", span, "keep one of the two")


def check_nesting(depth: int, span: Span) -> None:
    if depth > bounds.NESTING:
        raise error(f"nesting is deeper than the limit of {bounds.NESTING}", span)


def check_length(length: int, span: Span) -> None:
    if length > bounds.LIST_LENGTH:
        raise error(f"this list is longer than the limit of {bounds.LIST_LENGTH:,} items", span)


def check_parts(count: int, span: Span) -> None:
    if count > bounds.BLOCK_PARTS:
        raise error(f"this has more parts than the limit of {bounds.BLOCK_PARTS:,}", span)


def check_tokens(source: Source, token: re.Pattern[str]) -> None:
    """A quick look at a large file, before a parser spends much more on each of its tokens."""
    if len(source.text) <= bounds.LIST_LENGTH:
        return
    commas = 0
    for count, found in enumerate(token.finditer(source.text)):
        commas = 0 if (text := found.group()) in "[]{}" else commas + (text == ",")
        if commas > bounds.LIST_LENGTH:
            check_length(commas, Span(source, *found.span()))
        if count == bounds.FILE_TOKENS:
            limit = f"{bounds.FILE_TOKENS:,} tokens"
            raise error(f"this file is over the limit of {limit}", Span(source, *found.span()))


def check_digits(number: str, span: Span) -> None:
    if len(number.lstrip("+-")) > bounds.INTEGER_DIGITS:
        raise error(f"this number has more than the limit of {bounds.INTEGER_DIGITS} digits", span)
