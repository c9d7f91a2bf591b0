"""An engine for `oapc conform --engine`, built on a Guard. With --crash, case 2 ends it."""

import json
import sys
import tempfile
from datetime import datetime
from functools import cache
from pathlib import Path

import oapc

FOLDER = tempfile.TemporaryDirectory()  # A guard watches its passport's file, which must stay.


@cache
def load(passport, pack):
    path = Path(FOLDER.name, f"{hash((passport, pack))}.json")
    path.write_text(passport)
    return oapc.load(path, pack)


def decisions(case):
    now = 0.0
    guard = oapc.Guard(load(json.dumps(case["passport"]), case["pack"]), clock=lambda: now)
    for request in case["requests"]:
        now = datetime.fromisoformat(request["at"]).timestamp()
        decision = guard.authorize(request["context"])
        yield {"allow": decision.allow, "reasons": [{"code": decision.code}]}


for line in sys.stdin:
    case = json.loads(line)
    if case["id"] == 2 and "--crash" in sys.argv:
        sys.exit(7)
    print(json.dumps({"id": case["id"], "decisions": list(decisions(case))}), flush=True)
