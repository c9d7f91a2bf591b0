"""Finds the test files in folders that hold other YAML too."""

import re
from collections.abc import Iterable
from pathlib import Path

from oapc.authoring.folders import files_under
from oapc.files.data import YAML_SUFFIXES
from oapc.files.text import read_source
from oapc.loader import LEVEL_FILE

# The text is searched, not parsed, so that a test file with broken YAML is still taken for one.
_KEY = re.compile(r"""(?m)(?:^[ \t-]*+|[{,] *+)["']?(\w++)["']? *+:""")
_TOP_KEY = re.compile(r"(?m)^(\w++) *+:")
_CORPUS_KEYS = {"cases", "kind", "messages"}


def find_case_files(paths: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """The test files, and the YAML files that are neither those, nor levels, nor corpora."""
    found: dict[Path, Path] = {}
    unknown = []
    for path in paths:
        if not path.is_dir():
            found.setdefault(path.resolve(), path)
            continue
        for file in files_under(path, YAML_SUFFIXES):
            if file.name == LEVEL_FILE:
                continue
            text = read_source(file).text.lower()
            keys, top_keys = set(_KEY.findall(text)), set(_TOP_KEY.findall(text))
            names_a_policy = top_keys & {"passport", "source"}
            if keys >= _CORPUS_KEYS and not names_a_policy:
                continue
            if "expect" in keys or ("cases" in keys and names_a_policy):
                found.setdefault(file.resolve(), file)
            else:
                unknown.append(file)
    return list(found.values()), unknown
