"""A pack's `required_context` and `x-limits`, from JSON Schema to a Type.

Each keyword is compiled, enforced through jsonschema, or refused by name.
"""

import json
import math
from dataclasses import dataclass, replace
from typing import Any

from oapc import bounds
from oapc.diagnostics import closest
from oapc.files.document import Document, KeyPath, check_parts
from oapc.model.formats import FORMATS
from oapc.model.patterns import Pattern
from oapc.model.types import ANY, Field, Kind, Type, has_kind

KINDS = {
    "boolean": Kind.BOOL,
    "integer": Kind.INT,
    "number": Kind.NUMBER,
    "string": Kind.STRING,
    "array": Kind.LIST,
    "object": Kind.OBJECT,
}
BOUND_KEYWORDS = {
    Kind.INT: ("minimum", "maximum"),
    Kind.NUMBER: ("minimum", "maximum"),
    Kind.STRING: ("minLength", "maxLength"),
    Kind.LIST: ("minItems", "maxItems"),
    Kind.OBJECT: ("minProperties", "maxProperties"),
}
_ANNOTATIONS = (
    *("$schema", "$id", "$comment", "title", "description", "default", "example", "examples"),
    *("deprecated", "readOnly", "writeOnly", "definitions", "$defs"),
)
_ONE_SCHEMA = ("additionalProperties", "additionalItems", "contains", "propertyNames", "not")
_SCHEMAS = (*_ONE_SCHEMA, "items", "if", "then", "else", "allOf", "anyOf", "oneOf")
_NAMED_SCHEMAS = ("properties", "dependencies")
_PLAIN = (
    *("type", "enum", "const", "required", "pattern", "format", "multipleOf", "uniqueItems"),
    *("exclusiveMinimum", "exclusiveMaximum"),
    *(keyword for pair in BOUND_KEYWORDS.values() for keyword in pair),
)


def import_schema(document: Document, key: str) -> Type:
    schema = _Resolver(document).resolve(document.data.get(key, {}), (key,), 1)
    if not isinstance(schema, dict) or schema.setdefault("type", "object") != "object":
        raise document.error((key,), f"`{key}` must describe an object")
    return _compile(schema, document, (key,))


@dataclass
class _Resolver:
    """Copies a schema without its annotations and references, refusing what cannot be enforced."""

    document: Document
    size: int = 0

    def resolve(self, schema: Any, path: KeyPath, depth: int) -> Any:
        self.size += 1
        if depth > bounds.TYPE_NESTING or self.size > bounds.RULE_OPERATIONS:
            raise self.document.error(
                path, "this schema is too deep or too large, or refers to itself"
            )
        if isinstance(schema, list):
            return [self.resolve(item, (*path, i), depth + 1) for i, item in enumerate(schema)]
        if not isinstance(schema, dict):
            return schema
        resolved = {
            keyword: self._keyword(keyword, value, (*path, keyword), depth + 1)
            for keyword, value in schema.items()
            if keyword not in (*_ANNOTATIONS, "$ref") and not keyword.startswith("x-")
        }
        if "$ref" not in schema:
            return resolved
        target = self.resolve(*self._target(schema["$ref"], (*path, "$ref")), depth + 1)
        return {"allOf": [target, resolved]} if resolved else target

    def _keyword(self, keyword: str, value: Any, path: KeyPath, depth: int) -> Any:
        if keyword in _SCHEMAS:
            return self.resolve(value, path, depth)
        if keyword in _NAMED_SCHEMAS and isinstance(value, dict):
            return {name: self.resolve(item, (*path, name), depth) for name, item in value.items()}
        if keyword not in (*_PLAIN, *_NAMED_SCHEMAS):
            meant = closest(keyword, (*_PLAIN, *_SCHEMAS, *_NAMED_SCHEMAS, *_ANNOTATIONS), 0.8)
            message = f"the JSON Schema keyword `{keyword}` is not supported"
            raise self.document.error(path, message, meant and f"did you mean `{meant}`?")
        if keyword == "format" and value not in tuple(FORMATS):
            help = f"supported: {', '.join(FORMATS)}"
            raise self.document.error(path, f"the `format` `{value}` is not supported", help)
        if keyword == "pattern" and isinstance(value, str):
            try:
                Pattern.parse(value)
            except ValueError as cause:
                raise self.document.error(path, f"`pattern`: {cause}") from None
        return value

    def _target(self, reference: object, path: KeyPath) -> tuple[Any, KeyPath]:
        if isinstance(reference, str) and reference.startswith("#/"):
            steps = (s.replace("~1", "/").replace("~0", "~") for s in reference[2:].split("/"))
            target = (path[0], *steps)
            try:
                return self.document.at(target), target
            except (LookupError, TypeError):
                pass
        raise self.document.error(path, "a `$ref` must point to another part of this schema")


def _compile(schema: Any, document: Document, path: KeyPath) -> Type:
    if schema is True or schema == {}:
        return ANY
    kind = KINDS.get(str(schema.get("type"))) if isinstance(schema, dict) else None
    if kind is None:
        return _with_fallback(ANY, schema, document, path)
    rest = {keyword: value for keyword, value in schema.items() if keyword != "type"}
    type_ = _scalar_constraints(Type(kind), rest)
    if kind is Kind.LIST and isinstance(rest.get("items"), dict):
        type_ = replace(type_, item=_compile(rest.pop("items"), document, (*path, "items")))
    if kind is Kind.OBJECT:
        type_ = _members(type_, rest, document, path)
    return _with_fallback(type_, schema, document, path) if rest else type_


def _scalar_constraints(type_: Type, rest: dict[str, Any]) -> Type:
    """Moves the keywords that a Type can hold out of `rest`."""
    taken: dict[str, Any] = {}
    for name, keyword in zip(
        ("minimum", "maximum"), BOUND_KEYWORDS.get(type_.kind, ()), strict=False
    ):
        if has_kind(rest.get(keyword), Kind.NUMBER):
            taken[name] = rest.pop(keyword)
    if type_.kind is Kind.INT and has_kind(rest.get("exclusiveMinimum"), Kind.NUMBER):
        least = math.floor(rest.pop("exclusiveMinimum")) + 1
        taken["minimum"] = max(least, taken.get("minimum", least))
    choices = rest.get("enum")
    if isinstance(choices, list) and type_.kind in (Kind.STRING, Kind.INT):
        taken["choices"] = tuple(c for c in rest.pop("enum") if has_kind(c, type_.kind))
    if type_.kind is Kind.STRING and isinstance(rest.get("pattern"), str):
        taken["pattern"] = Pattern.parse(rest.pop("pattern"))
    if type_.kind is Kind.STRING and "format" in rest:
        taken["format"] = rest.pop("format")
    return replace(type_, **taken)


def _members(type_: Type, rest: dict[str, Any], document: Document, path: KeyPath) -> Type:
    properties, required = rest.get("properties", {}), rest.get("required", [])
    others = rest.get("additionalProperties", True)
    names_are_text = isinstance(required, list) and all(type(name) is str for name in required)
    if not isinstance(properties, dict) or not names_are_text:
        return type_
    for keyword in ("properties", "required", "additionalProperties"):
        rest.pop(keyword, None)
    names, fields = dict.fromkeys([*properties, *required]), []
    if len(names) > bounds.BLOCK_PARTS:
        check_parts(len(names), document.span(*path))
    for name in names:
        member = _compile(properties.get(name, others), document, (*path, "properties", name))
        fields.append(Field(name, member, name in required))
    is_typed = not isinstance(others, bool) and others != {}
    item = _compile(others, document, (*path, "additionalProperties")) if is_typed else None
    return replace(type_, fields=tuple(fields), closed=others is False, item=item)


def _with_fallback(type_: Type, schema: Any, document: Document, path: KeyPath) -> Type:
    from oapc.model.json_schema import schema_fault  # jsonschema is slow to import.

    if fault := schema_fault(schema):
        where = (*path, *fault.absolute_path)
        raise document.error(where, f"not valid JSON Schema: {fault.message[:200]}")
    return replace(type_, schema=json.dumps(schema, sort_keys=True))
