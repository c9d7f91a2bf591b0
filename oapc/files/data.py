"""JSON or YAML, by the file's name."""

from pathlib import Path

from oapc.diagnostics import Source
from oapc.files.document import Document
from oapc.files.json_text import parse_json
from oapc.files.text import read_source

YAML_SUFFIXES = (".yaml", ".yml")
DATA_SUFFIXES = (".json", *YAML_SUFFIXES)


def read_document(path: Path) -> Document:
    return parse_document(read_source(path))


def parse_document(source: Source) -> Document:
    if not source.name.lower().endswith(YAML_SUFFIXES):
        return parse_json(source)
    from oapc.files.yaml_text import parse_yaml  # Keeps pyyaml out of a decision's start-up.

    return parse_yaml(source)
