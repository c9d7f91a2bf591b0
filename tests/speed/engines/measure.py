"""What the benchmarks share: taking turns, and printing the table."""

import math
import sys
import time
from dataclasses import dataclass


def best_of(rounds, contenders):
    """Each contender's least seconds. They take turns, so that a busy spell hits all alike."""
    best = dict.fromkeys(contenders, math.inf)
    for _ in range(rounds):
        for name, seconds in contenders.items():
            best[name] = min(best[name], seconds())
    return best


def seconds_each(function, requests, clock=time.process_time):
    start = clock()
    for request in requests:
        function(request)
    return (clock() - start) / len(requests)


def duration(seconds):
    return f"{seconds * 1e3:,.0f} ms" if seconds >= 0.01 else f"{seconds * 1e6:,.2f} µs"


@dataclass
class Row:
    measure: str
    ours: float
    baseline: str
    theirs: float
    at_most: float

    @property
    def missed(self):
        return self.ours > self.at_most * self.theirs

    def cells(self):
        target = f"at most {self.at_most}: {'**missed**' if self.missed else 'met'}"
        against = f"{self.baseline}, {duration(self.theirs)}"
        ratio = f"{self.ours / self.theirs:.2f}"
        return self.measure, duration(self.ours), against, ratio, target


def print_table(header, rows):
    print(*(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows]), sep="\n")


def finish(rows):
    print_table(["Measure", "oapc", "Against", "Ratio", "Target"], [row.cells() for row in rows])
    sys.exit(any(row.missed for row in rows))
