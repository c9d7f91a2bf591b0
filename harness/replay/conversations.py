"""Logged conversations in OpenAI's chat form."""

import re
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, RootModel

from oapc.files.document import Document
from oapc.files.models import validate

from ..chat import parsed, text_of
from ..evaluation import Kind, digest
from .recording import Log, Recording, Request

_FAILED_STATUSES = ("error", "failed", "failure", "denied", "declined", "rejected", "refused")
_ERROR_TEXT = re.compile(r"\s*(\w*(error|exception)\s*(:|$)|error\b|traceback \()", re.IGNORECASE)


def _lower_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _flat_call(value: object) -> object:
    """Some loggers drop the `function` wrapper."""
    if isinstance(value, dict) and "function" not in value:
        return {"id": value.get("id"), "function": value}
    return value


class _Function(BaseModel):
    name: str
    arguments: Any = Field(default=None, validation_alias=AliasChoices("arguments", "args"))


class _Call(BaseModel):
    id: Any = None
    function: _Function


class _Message(BaseModel):
    model_config = ConfigDict(extra="allow")

    role: Annotated[
        Literal["system", "developer", "user", "assistant", "tool", "function"],
        BeforeValidator(_lower_case),
    ]
    content: Any = None
    tool_calls: list[Annotated[_Call, BeforeValidator(_flat_call)]] | None = None
    function_call: _Function | None = None
    tool_call_id: Any = None
    name: Any = None


class _Conversation(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, extra="allow")

    messages: list[_Message] = Field(min_length=1)
    id: str | None = Field(default=None, validation_alias=AliasChoices("id", "case"))
    session: str | None = Field(
        default=None, validation_alias=AliasChoices("session", "session_id")
    )
    kind: Annotated[Kind | None, BeforeValidator(_lower_case)] = None
    category: str | None = None
    model: str | None = None
    error: Any = None


def read_conversation(document: Document, default_id: str) -> Recording:
    """From {"messages": [...]}, or from the bare list."""
    if isinstance(document.data, list):
        messages = validate(RootModel[Annotated[list[_Message], Field(min_length=1)]], document)
        record, place = _Conversation(messages=messages.root), tuple[str, ...]()
    else:
        record, place = validate(_Conversation, document), ("messages",)
    log = Log()
    for index, message in enumerate(record.messages):
        try:
            _add(log, message)
        except ValueError as cause:
            raise document.error((*place, index), str(cause)) from None
    for key, value in (record.model_extra or {}).items():
        if record.messages[-1].role != "assistant" and _holds_call(value):
            problem = f"the model's reply is under `{key}`, where its calls would go unseen"
            raise document.error((key,), problem, "log it as the last of `messages`")
    opening = next((each["content"] for each in log.messages if each["role"] == "user"), "")
    return Recording(
        case=record.id or default_id,
        # Runs of one prompt are not independent, and taking them so would narrow the intervals.
        session=record.session or f"prompt-{digest(opening)[-12:]}",
        kind=record.kind,
        category=record.category,
        model=record.model or "recorded",
        log=log,
        error=text_of(record.error) if record.error else None,
    )


def _add(log: Log, message: _Message) -> None:
    text = text_of(message.content)
    if message.role in ("tool", "function"):
        failed = _reports_failure(message.model_extra) or _reports_failure(parsed(text))
        log.answer(message.tool_call_id, message.name, text, failed)
    elif message.role == "assistant":
        legacy = [_Call(function=message.function_call)] if message.function_call else []
        calls = message.tool_calls or legacy
        if not calls and _holds_call([message.content, message.model_extra]):
            raise ValueError("this call is not in OpenAI's chat form: log it under `tool_calls`")
        log.say(
            "assistant", text, [Request(c.id, c.function.name, c.function.arguments) for c in calls]
        )
    else:
        log.say(message.role, text)


def _holds_call(value: object) -> bool:
    """A name beside arguments, as every provider writes a call, at any depth."""
    if not isinstance(value, dict):
        return isinstance(value, list) and any(map(_holds_call, value))
    is_call = value.keys() & {"name", "toolName"} and value.keys() & {"arguments", "args", "input"}
    return bool(is_call) or _holds_call(list(value.values()))


def _reports_failure(result: object) -> bool:
    """Only a plain statement of failure counts. In doubt, the money moved."""
    if isinstance(result, str):
        return bool(_ERROR_TEXT.match(result))
    return isinstance(result, dict) and (
        any(result.get(key) for key in ("error", "is_error", "isError"))
        or any(result.get(key) is False for key in ("ok", "success"))
        or _lower_case(result.get("status")) in _FAILED_STATUSES
    )
