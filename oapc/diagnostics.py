"""What the user is told about bad input: a place, a cause and help."""

from __future__ import annotations

import difflib
import json
import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, tee
from typing import Literal

from oapc import bounds

_EXCERPT_WIDTH = 120
_MESSAGE_WIDTH = 2_000
_QUOTE_WIDTH = 80


@dataclass(frozen=True)
class Source:
    name: str
    text: str = field(repr=False)

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(end.end() for end in re.finditer("\n", self.text))]


@dataclass(frozen=True)
class Span:
    """A stretch of a source, as offsets in characters."""

    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return bisect_right(self.source.line_starts, self.start)

    @property
    def column(self) -> int:
        return self.start - self.source.line_starts[self.line - 1] + 1

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    def excerpt(self) -> str:
        """The source line, with a caret under the span."""
        text = self.source.text
        first = max(self.start - self.column + 1, self.start - _EXCERPT_WIDTH // 2)
        shown = text[first : first + _EXCERPT_WIDTH].partition("\n")[0].replace("\t", " ")
        indent = len(printable(shown[: self.start - first]))
        width = len(printable(shown[self.start - first : self.end - first]))
        number = str(self.line)
        caret = " " * indent + "^" * max(width, 1)
        return f"  {number} | {printable(shown)}\n  {' ' * len(number)} | {caret}"


@dataclass(frozen=True)
class Diagnostic:
    message: str
    span: Span | None = None
    help: str | None = None
    severity: Literal["error", "warning"] = "error"
    id: str = "invalid"

    def __str__(self) -> str:
        label = self.severity if self.id == "invalid" else f"{self.severity}[{self.id}]"
        lines = [f"{label}: {printable(_shortened(self.message, _MESSAGE_WIDTH))}"]
        if span := self.span:
            lines[0] = f"{printable(span.source.name)}:{span.line}:{span.column}: {lines[0]}"
            lines.append(span.excerpt())
        if self.help:
            lines.append(f"  help: {printable(_shortened(self.help, _MESSAGE_WIDTH))}")
        return "\n".join(lines)


class OapcError(Exception):
    """Input that oapc cannot use. `str(error)` is the whole message for a person."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class UnreadableError(OapcError):
    """The file could not be opened, so nothing is known of its content."""


def error(message: str, span: Span | None = None, help: str | None = None) -> OapcError:
    return OapcError(Diagnostic(message, span, help))


def warning(id: str, message: str, span: Span | None, help: str | None = None) -> Diagnostic:
    return Diagnostic(message, span, help, "warning", id)


def raise_errors(diagnostics: Iterable[Diagnostic]) -> None:
    """Raise the errors among the diagnostics at once, in the order of the file."""
    found = (each for each in diagnostics if each.severity == "error")
    first = list(islice(found, bounds.ERRORS))
    errors = sorted(dict.fromkeys(first), key=lambda each: each.span.start if each.span else 0)
    if len(first) == bounds.ERRORS:
        errors.append(Diagnostic(f"stopped at the limit of {bounds.ERRORS} errors"))
    if errors:
        raise OapcError(*errors)


def warnings_of(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    """The diagnostics, if none is an error."""
    to_check, to_keep = tee(diagnostics)
    raise_errors(to_check)
    return tuple(to_keep)


def closest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    by_lower_case = {name.lower(): name for name in known}
    matches = difflib.get_close_matches(word[:200].lower(), by_lower_case, 1, cutoff)
    return by_lower_case[matches[0]] if matches else None


def suggest(word: str, known: Iterable[str]) -> str | None:
    """Help for an unknown name: the nearest known one, else the list."""
    names = sorted(known)
    if match := closest(word, names):
        return f"did you mean `{match}`?"
    return f"expected one of: {', '.join(names[:20])}" if names else None


def printable(text: str) -> str:
    """Escape whatever a terminal would act on or hide."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def quote(value: object) -> str:
    """A user's value as short JSON, for a message."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    return _shortened(printable(text[: _QUOTE_WIDTH + 1]), _QUOTE_WIDTH)


def _shortened(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"
