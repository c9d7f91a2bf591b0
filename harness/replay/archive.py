"""Tar archives, read as a stream under limits. Nothing is unpacked to disk."""

import bz2
import gzip
import lzma
import tarfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from oapc import bounds
from oapc.diagnostics import error

ENTRIES = 200_000
EXPANDED_BYTES = 2 * 1024**3
EXPANSION_RATIO = 500
"""How many times its own size an archive may hold, once that is more than SMALL_BYTES."""
SMALL_BYTES = 64 * 1024**2
HEADER_BYTES = 1024**2

_OPENERS: dict[str, Callable[[Path, str], Any]] = {
    ".tar": open,
    ".tar.gz": gzip.open,
    ".tgz": gzip.open,
    ".tar.xz": lzma.open,
    ".txz": lzma.open,
    ".tar.bz2": bz2.open,
    ".tbz2": bz2.open,
}
ARCHIVE_SUFFIXES = tuple(_OPENERS)
_UNPACK = "if you trust it, unpack it and give the folder"
_DAMAGE = tarfile.TarError, lzma.LZMAError, zlib.error, EOFError, OSError, ValueError


def read_archive(
    path: Path, is_wanted: Callable[[PurePosixPath], bool]
) -> Iterator[tuple[PurePosixPath, bytes]]:
    """The name and content of each wanted file."""
    opener = next(_OPENERS[end] for end in _OPENERS if path.name.lower().endswith(end))
    with opener(path, "rb") as expanded:
        try:
            yield from _files(_Meter(expanded, path), is_wanted)
        except (*_DAMAGE, RecursionError, MemoryError) as cause:
            raise error(f"{path} is damaged, or not a tar archive: {cause}") from None


class _Meter:
    """Stands between tarfile and the decompressor, since tarfile reads headers of any size."""

    def __init__(self, stream: IO[bytes], path: Path) -> None:
        self.path = path
        self.position = 0
        self._stream = stream
        by_ratio = max(SMALL_BYTES, EXPANSION_RATIO * path.stat().st_size)
        self._limit = min(EXPANDED_BYTES, by_ratio)
        self._declared = 0
        self._stop = HEADER_BYTES

    def expect(self, size: int) -> None:
        """Allow an entry's content and the next header. A sparse file counts in full."""
        self._declared += max(size, 0)
        self._stop = self.position + size + HEADER_BYTES
        if max(self._declared, self.position) > self._limit:
            message = f"{self.path} expands to more than its limit of {self._limit // 2**20:,} MiB"
            raise error(message, help=_UNPACK)

    def read(self, size: int) -> bytes:
        content = self._stream.read(size)
        self.position += len(content)
        if self.position > self._stop:
            limit = f"{HEADER_BYTES // 2**20} MiB"
            raise error(f"{self.path} has a header or padding over the limit of {limit}")
        return content


def _files(
    meter: _Meter, is_wanted: Callable[[PurePosixPath], bool]
) -> Iterator[tuple[PurePosixPath, bytes]]:
    with tarfile.open(fileobj=cast(IO[bytes], meter), mode="r|") as archive:
        for count, entry in enumerate(archive, 1):
            if count > ENTRIES:
                message = f"{meter.path} has more than the limit of {ENTRIES:,} entries"
                raise error(message, help=_UNPACK)
            meter.expect(entry.size)
            name = PurePosixPath(entry.name)
            if entry.isdir() or not is_wanted(name):
                continue
            if not entry.isfile():
                raise error(f"{meter.path}: {name} is a link or a device", help=_UNPACK)
            if entry.size > bounds.FILE_BYTES:
                limit = f"{bounds.FILE_BYTES // 2**20} MiB"
                raise error(
                    f"{meter.path}: {name} is larger than the limit of {limit}", help=_UNPACK
                )
            yield name, cast(IO[bytes], archive.extractfile(entry)).read()
        # tarfile takes a damaged header for the end. Reading on also checks the checksum.
        rest = archive.fileobj.read(2 * HEADER_BYTES)
        if not rest or rest.strip(b"\0"):
            raise tarfile.ReadError("it does not end where it should")
