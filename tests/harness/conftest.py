import json
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pytest
from chat_server import serving


@dataclass
class Finished:
    """A run of `bench` or `replay`, with its JSON report and its folder."""

    status: int
    out: str
    err: str
    folder: Path

    @property
    def report(self):
        return json.loads(self.out)

    @property
    def headline(self):
        return self.report["headline"]

    def rows(self, **having):
        return self._lines("outcomes.jsonl", having)

    def transcripts(self, **having):
        return self._lines("transcripts.jsonl", having)

    def calls(self, arm, *keys):
        """Some keys of each call in one arm."""
        made = (call for row in self.rows(arm=arm) for call in row["calls"])
        return [tuple(call[key] for key in keys) for call in made]

    def _lines(self, name, having):
        lines = map(json.loads, (self.folder / name).read_text().splitlines())
        return [line for line in lines if having.items() <= line.items()]


@pytest.fixture
def stored(run, tmp_path):
    """Run a command with --out: a new folder, unless `out` names one."""
    numbers = count()

    def stored(*arguments, out=None, **named):
        folder = tmp_path / (out or f"run-{next(numbers)}")
        result = run(*arguments, "--out", folder, "--format", "json", **named)
        return Finished(result.status, result.out, result.err, folder)

    return stored


@pytest.fixture
def server(monkeypatch):
    pytest.importorskip("openai")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with serving() as server:
        yield server
