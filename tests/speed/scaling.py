"""Time a scripted `oapc bench` of about the paper's size against one a tenth as large.

Run: python tests/speed/scaling.py
"""

import sys
import tempfile
from pathlib import Path

from report import cost

REPEATS = 13, 130
MOST_TIMES_SLOWER = 12


def bench_seconds(repeats):
    with tempfile.TemporaryDirectory() as folder:
        seconds, megabytes = cost("bench", "--repeats", repeats, "--out", folder)
        rows = Path(folder, "outcomes.jsonl").read_bytes().count(b"\n")
    print(f"{rows:,} evaluations: {seconds:.1f} CPU s, {megabytes:.0f} MB")
    return seconds


def main():
    start_up, _ = cost("bench", "--dry-run")
    small, large = map(bench_seconds, REPEATS)
    print(f"ratio {large / small:.2f} (at most {MOST_TIMES_SLOWER})")
    print(f"without the {start_up:.1f} s of start-up {(large - start_up) / (small - start_up):.2f}")
    sys.exit(large / small > MOST_TIMES_SLOWER)


if __name__ == "__main__":
    main()
