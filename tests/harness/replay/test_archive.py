import gzip
import resource
import subprocess
import sys
import tarfile

import pytest

from oapc.harness.replay import archive

MEBIBYTE = 2**20
RUN = b'[{"role": "user", "content": "Pay."}]'.ljust(512)
END = bytes(1024)
# Members of a gzip file join up, so one compressed block stands for any amount of data.
ZEROS = gzip.compress(bytes(MEBIBYTE))


def header(name, size=0, type=tarfile.REGTYPE):
    entry = tarfile.TarInfo(name)
    entry.size, entry.type = size, type
    return entry.tobuf(tarfile.GNU_FORMAT)


@pytest.mark.parametrize(
    ("start", "words"),
    [
        (header("run.json", 4096 * MEBIBYTE), "expands to more than its limit"),
        (header("unread.bin", 4096 * MEBIBYTE), "expands to more than its limit"),
        (header("run.json", 33 * MEBIBYTE), "larger than the limit of 32 MiB"),
        (header("name", 4096 * MEBIBYTE, tarfile.GNUTYPE_LONGNAME), "header or padding"),
        (header("pax", 4096 * MEBIBYTE, tarfile.XHDTYPE), "header or padding"),
        (header("run.json", 512) + RUN, "header or padding"),
    ],
    ids=["a run", "another file", "one large run", "a name", "a header", "padding"],
)
def test_an_archive_that_expands_to_gigabytes_is_refused(replay, write, start, words):
    run = replay(write("runs.tar.gz", gzip.compress(start) + ZEROS * 4096))
    assert run.status == 2
    assert words in run.err


def test_many_modest_files_are_refused_under_a_cap_on_memory_and_time(write):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (512 * MEBIBYTE,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    path = write("runs.tgz", (gzip.compress(header("unread.bin", MEBIBYTE)) + ZEROS) * 200)
    command = [sys.executable, "-m", "oapc", "replay", path, "--level", "l2"]
    process = subprocess.run(command, preexec_fn=cap, capture_output=True, text=True)
    assert process.returncode == 2
    assert "expands to more than its limit" in process.stderr


def test_endless_entries_are_refused(replay, write, monkeypatch):
    monkeypatch.setattr(archive, "ENTRIES", 100)
    assert "limit of 100 entries" in replay(write("runs.tar", header("a") * 101 + END)).err


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.tar.xz", b"not an archive", "damaged"),
        ("a.zip", b"PK\3\4\xff", "unpack it"),
        ("a.tgz", gzip.compress(header("a.json", 512) + RUN + END)[:-6], "damaged"),
        ("a.tar", header("a.json", 512) + RUN, "damaged"),
        ("a.tar", header("a.json", 512) + RUN + b"x" * 1024 + END, "damaged"),
        ("a.tar", header("a.json", type=tarfile.SYMTYPE) + END, "is a link"),
        ("a.tar", header("a.json", 512) + b"{".ljust(512) + END, "a.tar/a.json:1:"),
    ],
    ids=["not xz", "zip", "no checksum", "cut short", "bad header", "link", "bad run"],
)
def test_a_damaged_archive_is_never_read_in_part(replay, write, name, content, words):
    run = replay(write(name, content))
    assert (run.status, run.out) == (2, "")
    assert words in run.err
