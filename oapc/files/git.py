"""Policy files as a commit has them."""

import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from oapc.diagnostics import Diagnostic, OapcError, error

_POLICY_FILES = [f":(icase)*.{suffix}" for suffix in ("oap", "json", "yaml", "yml")]


@contextmanager
def files_at(ref: str, inside: Path) -> Iterator[Callable[[Path], Path]]:
    """Gives a function from a path in the repository that holds `inside` to its copy at `ref`."""
    folder = inside if inside.is_dir() else inside.parent
    top = Path(os.fsdecode(_git(folder, "rev-parse", "--show-toplevel").rstrip(b"\n"))).resolve()
    with TemporaryDirectory(prefix="oapc-") as scratch:
        # An index of its own leaves the user's index and working tree alone.
        git = partial(_git, top, GIT_INDEX_FILE=f"{scratch}/index")
        copy = Path(scratch, "tree").resolve()
        git("read-tree", "--no-sparse-checkout", "--end-of-options", ref)
        names = git("ls-files", "-z", "--", *_POLICY_FILES)
        git("checkout-index", f"--prefix={copy}/", "-z", "--stdin", given=names)

        def locate(path: Path) -> Path:
            path = path.parent.resolve() / path.name if path.is_file() else path.resolve()
            return copy / path.relative_to(top) if path.is_relative_to(top) else path

        try:
            yield locate
        except OapcError as cause:
            renamed = (_renamed(each, f"{copy}/", f"{ref}:") for each in cause.diagnostics)
            raise OapcError(*renamed) from None


def _git(folder: Path, *arguments: str, given: bytes = b"", **variables: str) -> bytes:
    command = ["git", "-C", str(folder), *arguments]
    done = subprocess.run(command, input=given, capture_output=True, env=os.environ | variables)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise error(f"--git: {cause}", help="in CI, fetch the commit first (fetch-depth: 0)")
    return done.stdout


def _renamed(found: Diagnostic, old: str, new: str) -> Diagnostic:
    span = found.span
    if span:
        span = replace(span, source=replace(span.source, name=span.source.name.replace(old, new)))
    return replace(found, message=found.message.replace(old, new), span=span)
