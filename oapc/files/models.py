"""File formats as pydantic models, with pydantic's errors turned into diagnostics."""

from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from oapc.diagnostics import Diagnostic, OapcError, closest, quote
from oapc.files.document import Document, KeyPath, dotted

Model = TypeVar("Model", bound=BaseModel)


class FileModel(BaseModel):
    """A part of a file that users write. An unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


def validate(model: type[Model], document: Document) -> Model:
    try:
        return model.model_validate(document.data)
    except ValidationError as cause:
        found = (_diagnostic(model, document, details) for details in cause.errors()[:50])
        raise OapcError(*dict.fromkeys(found)) from None


def _diagnostic(model: type[BaseModel], document: Document, details: ErrorDetails) -> Diagnostic:
    path = tuple(_steps_in(document.data, details["loc"]))
    span = document.span(*path)
    if details["type"] == "missing":
        return Diagnostic(f"`{dotted((*path, details['loc'][-1]))}` is missing", span)
    if details["type"] == "extra_forbidden":
        match = closest(str(path[-1]), _keys_of(model))
        return Diagnostic(
            f"unknown key `{dotted(path)}`", span, match and f"did you mean `{match}`?"
        )
    subject = f"`{dotted(path)}`" if path else "this file"
    if details["type"] == "value_error":
        return Diagnostic(f"{subject}: {details['ctx']['error']}", span)
    expected = details["msg"].removeprefix("Input ")
    if details["type"] == "model_type":
        expected = "should be a mapping"
    return Diagnostic(f"{subject}: {expected}, found {quote(details['input'])}", span)


def _steps_in(data: Any, location: KeyPath) -> Iterator[str | int]:
    """Pydantic's location without the labels that it adds for the branches of a union."""
    for step in location:
        in_list = isinstance(data, list) and isinstance(step, int) and step < len(data)
        if in_list or (isinstance(data, dict) and step in data):
            yield step
            data = data[step]


def _keys_of(model: type[BaseModel]) -> set[str]:
    schema = model.model_json_schema()
    parts = [schema, *schema.get("$defs", {}).values()]
    return {key for part in parts for key in part.get("properties", ())}
