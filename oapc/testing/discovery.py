"""Finds the test files in folders that hold other YAML too."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from oapc.files.data import YAML_SUFFIXES
from oapc.files.text import read_source
from oapc.loader import LEVEL_FILE

# The text is searched, not parsed, so that a test file with broken YAML is still taken for one.
_EXPECTATION = re.compile(r"""(?im)(^[ \t-]*+|[{,] *+)["']?expect["']? *+:""")
_TOP_KEY = re.compile(r"(?m)^(\w+) *:")


def find_case_files(paths: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """The test files, and the other YAML files that were passed over."""
    found: dict[Path, Path] = {}
    skipped = []
    for path in paths:
        for file in _yaml_files(path) if path.is_dir() else [path]:
            if file is path or _holds_cases(read_source(file).text):
                found.setdefault(file.resolve(), file)
            else:
                skipped.append(file)
    return list(found.values()), skipped


def _yaml_files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder, onerror=_raise):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and not Path(parent, name, "pyvenv.cfg").exists()
        )
        for name in sorted(names):
            if name.lower().endswith(YAML_SUFFIXES) and name != LEVEL_FILE and name[0] != ".":
                yield Path(parent, name)


def _raise(cause: OSError) -> None:
    raise cause


def _holds_cases(text: str) -> bool:
    keys = set(_TOP_KEY.findall(text))
    return bool(_EXPECTATION.search(text) or ("cases" in keys and keys & {"passport", "source"}))
