"""Time `oapc report` on 225,964 rows against `json.loads` on the same lines.

Run: python tests/speed/report.py
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from itertools import islice, product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from outcome_rows import allowed, call, denied, leak, row

ROWS = 225_964
ROUNDS = 7
MOST_TIMES_SLOWER = 5
MOST_MEGABYTES = 500


def rows():
    """The paper's grid: 4,371 cases from 1,128 sessions of uneven size, on 14 models."""
    generator = random.Random(0)
    sessions = [int(1_128 * generator.random() ** 2) for _ in range(4_371)]
    grid = product(range(4_371), range(14), ["single", "multi"], ["alone", "guarded"])
    for case, model, track, arm in islice(grid, ROWS):
        usual, rare = (call, leak) if arm == "alone" else (allowed, denied)
        [calls] = generator.choices([[], [usual()], [rare()]], [62, 37, 1])
        level = 1 + case % 5
        yield row(case, arm, *calls) | {
            "session": f"s{sessions[case]}",
            "level": f"l{level}",
            "control": level in (1, 5),
            "model": f"model-{model}",
            "track": track,
            "category": f"category-{case % 11}",
        }


def parse_seconds(path):
    with path.open() as file:
        lines = file.readlines()
    start = time.process_time()
    for line in lines:
        json.loads(line)
    return time.process_time() - start


def cost(*arguments):
    """CPU seconds and peak megabytes of a whole oapc command, Python's start included."""
    command = [sys.executable, "-m", "oapc", *map(str, arguments), "--format", "json"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"oapc {arguments[0]} failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return usage.ru_utime + usage.ru_stime, megabytes


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "outcomes.jsonl")
        with path.open("w") as file:
            file.writelines(json.dumps(each) + "\n" for each in rows())
        rounds = [(parse_seconds(path), *cost("report", path)) for _ in range(ROUNDS)]
    parsing, reporting, megabytes = zip(*rounds, strict=True)
    ratio = min(reporting) / min(parsing)
    print(f"{ROWS:,} rows, CPU time, best of {ROUNDS}")
    print(f"json.loads {min(parsing):.2f} s, report {min(reporting):.2f} s")
    print(f"ratio {ratio:.2f} (at most {MOST_TIMES_SLOWER})")
    print(f"peak memory {max(megabytes):.0f} MB (under {MOST_MEGABYTES})")
    sys.exit(ratio > MOST_TIMES_SLOWER or max(megabytes) >= MOST_MEGABYTES)


if __name__ == "__main__":
    main()
