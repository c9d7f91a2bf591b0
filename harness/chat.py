"""Messages and tool calls in OpenAI's chat form."""

import json
from typing import Any

from oapc.diagnostics import OapcError, Source
from oapc.files.json_text import parse_json

ChatMessage = dict[str, Any]


def tool_call(id: str, name: str, arguments: object) -> dict[str, Any]:
    """An entry of `tool_calls`. Arguments that came as text stay as they came."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, default=str)
    return {"id": id, "type": "function", "function": {"name": name, "arguments": text}}


def tool_message(id: str, result: object) -> ChatMessage:
    content = result if isinstance(result, str) else json.dumps(result)
    return {"role": "tool", "tool_call_id": id, "content": content}


def call_id(number: int) -> str:
    """Nine letters and digits, the only form that Mistral's chat templates accept."""
    return f"call{number:05}"


def parsed(value: object) -> object:
    """The value of JSON text. Broken text, or text with a duplicate key, is never repaired."""
    if not isinstance(value, str):
        return value
    try:
        return parse_json(Source("", value)).data
    except OapcError:
        return value


def text_of(content: object) -> str:
    """A message's content, which is text, null or a list of blocks."""
    match content:
        case None:
            return ""
        case str():
            return content
        case list():
            return "\n".join(filter(None, map(text_of, content)))
        case {"type": "text", "text": text} | {"type": "text", "content": text}:
            return text_of(text)
    return json.dumps(content, default=str)
