"""The report in each of its forms. Each form is a function from a Report to text."""

from __future__ import annotations

from enum import StrEnum
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from .report import Report


class Format(StrEnum):
    """The forms that go to standard output."""

    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"
    CSV = "csv"


def render(report: Report, form: Format | Literal["html"]) -> str:
    if form == "html":
        from . import page

        return page.render(report)
    from . import data, markdown, terminal

    renderers = {
        Format.TEXT: terminal.render,
        Format.JSON: data.render_json,
        Format.MARKDOWN: markdown.render,
        Format.CSV: data.render_csv,
    }
    return renderers[form](report)
