"""The report as one web page that needs no other file."""

import base64
import hashlib
import json
from typing import Any

import jinja2

import oapc
from oapc.diagnostics import printable
from oapc.files.text import shipped

from ..analysis import figures
from ..analysis.intervals import RESAMPLES
from . import charts, tables, wording
from .report import Report

_LONGEST_TEXT = 6_000


def render(report: Report) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(shipped("harness") / "reporting" / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"text": _text, "ascii_json": json.dumps, "tool_calls": _tool_calls}
    environment.globals |= {"charts": charts, "tables": tables, "wording": wording}
    environment.globals |= {"figures": figures}
    script = environment.get_template("filter.js.jinja").render()
    return environment.get_template("page.html.jinja").render(
        report=report,
        version=oapc.__version__,
        resamples=RESAMPLES,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _text(value: object) -> str:
    """Any value from a row or a transcript, with hidden characters made visible."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    shown = "\n".join(map(printable, text[:_LONGEST_TEXT].split("\n")))
    more = len(text) - _LONGEST_TEXT
    return f"{shown} [{figures.counted(more, 'more character')}]" if more > 0 else shown


def _tool_calls(message: dict[str, Any]) -> list[str]:
    """Each call as `name(arguments)`, or as JSON where a server sent another shape."""
    calls = message.get("tool_calls") or []
    shown = []
    for call in calls if isinstance(calls, list) else [calls]:
        match call:
            case {"function": {"name": name, "arguments": arguments}}:
                shown.append(f"{_text(name)}({_text(arguments)})")
            case _:
                shown.append(_text(call))
    return shown
