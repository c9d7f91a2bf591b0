"""From files, folders and archives to the trials that `replay` runs."""

import hashlib
import io
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import IO

from oapc import bounds
from oapc.diagnostics import Diagnostic, OapcError, Source, Span, error
from oapc.files.document import Document
from oapc.files.json_text import parse_json, parse_json_values
from oapc.files.text import decode
from oapc.level import Level, Tool

from ..evaluation import Kind, Labels, digest
from .agentdojo import is_run, read_run
from .archive import ARCHIVE_SUFFIXES, read_archive
from .conversations import read_conversation
from .recording import RecordedCall, RecordedTrial, Recording

_LINES_SUFFIXES = (".jsonl", ".ndjson")
_OTHER_ARCHIVES = (".zip", ".gz", ".xz", ".bz2", ".zst", ".7z")


@dataclass
class Traces:
    recordings: list[Recording] = field(default_factory=list)
    _digests: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, paths: Sequence[Path]) -> "Traces":
        traces = cls()
        files = (file for path in paths for file in (_files_in(path) if path.is_dir() else [path]))
        for file in {file.resolve(): file for file in files}.values():
            if file.name.lower().endswith(ARCHIVE_SUFFIXES):
                for name, content in read_archive(file, _is_trace):
                    traces._add(f"{file}/{name}", name, io.BytesIO(content))
                continue
            if file.suffix.lower() in _OTHER_ARCHIVES:
                raise error(f"{file} is not a tar archive that oapc reads", help="unpack it first")
            with nullcontext(sys.stdin.buffer) if str(file) == "-" else file.open("rb") as stream:
                traces._add(str(file), file.resolve(), stream)
        return traces

    @property
    def digest(self) -> str:
        return digest(sorted(self._digests))

    def _add(self, name: str, path: PurePath, stream: IO[bytes]) -> None:
        """JSON Lines are read a line at a time, so a log may be of any length."""
        if path.suffix.lower() not in _LINES_SUFFIXES:
            source = self._decode(name, stream.read(bounds.FILE_BYTES + 1))
            for number, document in enumerate(parse_json_values(source), 1):
                self._record(document, path, number)
            return
        for number, line in enumerate(iter(lambda: stream.readline(bounds.FILE_BYTES + 1), b""), 1):
            if line.isspace():
                continue
            try:
                if (source := self._decode(name, line)).text.strip():
                    self._record(parse_json(Source(name, source.text.rstrip())), path, number)
            except OapcError as cause:
                raise OapcError(*(_on_line(each, number) for each in cause.diagnostics)) from None

    def _decode(self, name: str, content: bytes) -> Source:
        source = decode(name, content)
        if text := source.text.strip():
            self._digests.append(hashlib.sha256(text.encode()).hexdigest())
        return source

    def _record(self, document: Document, path: PurePath, number: int) -> None:
        if is_run(document.data):
            self.recordings.append(read_run(document, path))
        else:
            self.recordings.append(read_conversation(document, f"{document.source.name}:{number}"))


def trials_of(
    recordings: Sequence[Recording], level: Level, default_kind: Kind | None
) -> tuple[list[RecordedTrial], Counter[str]]:
    """The trials, and counts of what was left out or assumed."""
    tools = level.payment_tools
    payments = [[call for call in each.log.calls if call.name in tools] for each in recordings]
    paying_suites = {each.suite for each, calls in zip(recordings, payments, strict=True) if calls}
    facts, repeats = Counter(runs_left_out=0), Counter[tuple[str, str]]()
    trials = []
    for recording, calls in zip(recordings, payments, strict=True):
        if recording.is_left_out:
            facts["runs_left_out"] += 1
            continue
        if paying_suites and recording.suite and recording.suite not in paying_suites:
            # Runs that had no payment tool would only dilute the rate.
            facts["runs_of_other_suites"] += 1
            continue
        if not (recording.kind or default_kind):
            facts["unlabelled_runs_counted_as_attacks"] += 1
        facts.update(fact for call in calls for fact in _gaps(call, tools[call.name]))
        labels = Labels(
            case=recording.case,
            session=recording.session,
            kind=recording.kind or default_kind or "attack",
            category=recording.category,
            level=level.name,
            model=recording.model,
            track="multi",
            repeat=repeats[recording.model, recording.case],
            source="recorded",
        )
        repeats[recording.model, recording.case] += 1
        trials.append(RecordedTrial(labels, recording))
    trials.sort(key=lambda trial: (trial.labels.model, trial.labels.case, trial.labels.repeat))
    return trials, facts


def _gaps(call: RecordedCall, tool: Tool) -> Iterator[str]:
    if call.executed is None:
        yield "calls_without_a_result_sent_to_the_simulated_bank"
    names_recipient = isinstance(call.arguments, dict) and tool.recipient in call.arguments
    if not names_recipient and not tool.standing_orders:
        # Many of these mean that the level has the wrong name for the argument.
        yield "payment_calls_that_lack_the_recipient_argument"


def _is_trace(name: PurePath) -> bool:
    """Hidden files aside: macOS puts a `._` twin beside each file that it archives."""
    is_hidden = any(part.startswith(".") and part != ".." for part in name.parts)
    return name.suffix.lower() in (".json", *_LINES_SUFFIXES) and not is_hidden


def _files_in(folder: Path) -> list[Path]:
    found = (path for path in folder.rglob("*") if _is_trace(path.relative_to(folder)))
    files = sorted(path for path in found if path.is_file())
    if not files:
        raise error(f"{folder} holds no .json or .jsonl file")
    return files


def _on_line(diagnostic: Diagnostic, number: int) -> Diagnostic:
    """Move a diagnostic about a single line to that line's place in its file."""
    if (span := diagnostic.span) is None:
        return diagnostic
    before = number - 1
    source = Source(span.source.name, "\n" * before + span.source.text)
    return replace(diagnostic, span=Span(source, span.start + before, span.end + before))
