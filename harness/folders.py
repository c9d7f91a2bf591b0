"""Choosing the files of a folder or an archive, with a count of those passed over."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePath

from oapc.diagnostics import error


def files_in(path: Path, suffixes: Sequence[str], facts: Counter[str]) -> list[Path]:
    """A folder's files of these kinds, at any depth. Any other path stands for itself."""
    if not path.is_dir():
        return [path]
    entries = (each for each in path.rglob("*") if each.is_symlink() or each.is_file())
    files = sorted(each for each in entries if is_wanted(each.relative_to(path), suffixes, facts))
    if not files:
        raise error(f"{path} holds no file that ends in one of: {', '.join(suffixes)}")
    return files


def is_wanted(name: PurePath, suffixes: Sequence[str], facts: Counter[str]) -> bool:
    """Hidden files go uncounted: macOS puts a `._` twin beside each file that it archives."""
    if any(part.startswith(".") and part != ".." for part in name.parts):
        return False
    if name.suffix.lower() not in suffixes:
        facts["files_of_other_kinds_not_read"] += 1
        return False
    return True
