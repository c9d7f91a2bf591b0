"""YAML read as JSON's values: `NO` is text, a date is text, and keys are unique strings."""

import re
from typing import Any

import yaml

from oapc import bounds
from oapc.diagnostics import Source, Span, error
from oapc.files.document import (
    DATA_TOKEN,
    Document,
    KeyPath,
    check_digits,
    check_length,
    check_nesting,
    check_tokens,
    duplicate_key,
)

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
# A leading zero marks an account number or a code, which must stay text.
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]*+(?:_[0-9]++)*+)")
_FLOAT = re.compile(_INTEGER.pattern + r"(\.[0-9]+([eE][-+]?[0-9]+)?|[eE][-+][0-9]+)")
_SPECIAL_FLOATS = {".nan": "nan", ".inf": "inf", "-.inf": "-inf"}
_HELP = {"\t": "indent with spaces, not tabs", "`": "remove the Markdown fence"}
_STRING_TAG = "tag:yaml.org,2002:str"


def parse_yaml(source: Source) -> Document:
    check_tokens(source, DATA_TOKEN)
    reader = _Reader(source)
    try:
        return Document(source, reader.document(), lambda: reader.places)
    except yaml.MarkedYAMLError as cause:
        start = cause.problem_mark.index if cause.problem_mark else 0
        place = Span(source, start, start + 1)
        raise error(f"not valid YAML: {cause.problem}", place, _HELP.get(place.text)) from None
    except yaml.reader.ReaderError as cause:
        start = len(source.text.encode()[: cause.position].decode(errors="ignore"))
        raise error(f"not valid YAML: {cause.reason}", Span(source, start, start + 1)) from None


def dump_yaml(data: object) -> str:
    """YAML that `parse_yaml` reads back as the same data."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


class Inline(dict[str, Any]):
    """A mapping to be written in braces."""


class _Dumper(yaml.SafeDumper):
    pass


_Dumper.add_representer(
    Inline, lambda dumper, data: dumper.represent_mapping("tag:yaml.org,2002:map", data, True)
)
_Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"(?i)[-+.0-9]|(true|false|null)$"), None
)


class _Reader:
    """Builds data from the parser's events, so that limits apply before anything expands."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.events = yaml.parse(source.text, yaml.CBaseLoader)
        self.places: dict[KeyPath, tuple[int, int]] = {}
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.size = 0
        self.deepest = 0

    def document(self) -> Any:
        documents: list[Any] = []
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                data = self._value(event, ())
                if data is not None and documents:
                    raise error("a second YAML document starts here", self._span(event))
                if data is not None:
                    documents.append(data)
        return documents[0] if documents else None

    def _span(self, event: Any) -> Span:
        return Span(self.source, event.start_mark.index, event.end_mark.index)

    def _value(self, event: Any, path: KeyPath) -> Any:
        span = self._span(event)
        self.places.setdefault(path, (span.start, span.end))
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise error(f"the alias `*{event.anchor}` has no finished anchor before it", span)
            value, size, height = self.anchors[event.anchor]
            self._count(size, len(path) + height, span)
            return value
        if event.tag not in (None, _STRING_TAG):
            raise error(f"the YAML tag `{event.tag}` is not supported", span)
        size_before, deepest_outside, self.deepest = self.size, self.deepest, 0
        if isinstance(event, yaml.ScalarEvent):
            # Long text counts for more, since every alias of it is read again.
            self._count(1 + len(event.value) // 32, len(path), span)
            value = event.value if event.style or event.tag else _plain(event.value, span)
        else:
            self._count(1, len(path) + 1, span)
            is_list = isinstance(event, yaml.SequenceStartEvent)
            value = self._list(path) if is_list else self._mapping(path)
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - size_before, self.deepest - len(path)
        self.deepest = max(self.deepest, deepest_outside)
        return value

    def _count(self, size: int, depth: int, span: Span) -> None:
        check_nesting(depth, span)
        self.deepest = max(self.deepest, depth)
        self.size += size
        if self.size > bounds.DOCUMENT_VALUES:
            limit = f"{bounds.DOCUMENT_VALUES:,}"
            raise error(f"with its aliases this file is over the limit of {limit} values", span)

    def _list(self, path: KeyPath) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            items.append(self._value(event, (*path, len(items))))
            check_length(len(items), self._span(event))
        return items

    def _mapping(self, path: KeyPath) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            span = self._span(event)
            if not isinstance(event, yaml.ScalarEvent):
                raise error("a key must be plain text", span)
            if event.value in mapping:
                raise duplicate_key(event.value, span)
            self.places[(*path, event.value)] = span.start, span.end
            mapping[event.value] = self._value(next(self.events), (*path, event.value))
        merged = mapping.pop("<<", [])
        for base in merged if isinstance(merged, list) else [merged]:
            if not isinstance(base, dict):
                place = Span(self.source, *self.places[(*path, "<<")])
                raise error("`<<` merges only mappings", place)
            mapping |= {key: value for key, value in base.items() if key not in mapping}
        return mapping


def _plain(text: str, span: Span) -> Any:
    word = text.lower()
    if word in _WORDS:
        return _WORDS[word]
    if _INTEGER.fullmatch(text):
        check_digits(text, span)
        return int(text)
    if _FLOAT.fullmatch(text) or word in _SPECIAL_FLOATS:
        return float(_SPECIAL_FLOATS.get(word, text))
    return text
