"""How loading grows with the number of recipients: `python tests/speed/loading.py`."""

import json
import tempfile
import time
import tracemalloc
from pathlib import Path

import oapc
from oapc import bounds
from oapc.files.text import shipped
from oapc.files.yaml_text import dump_yaml

SIZES = (10_000, 100_000)


def texts(size):
    recipients = json.dumps([f"account-{n:08}" for n in range(size)])
    dsl = (shipped("levels") / "l4/passport.oap").read_text()
    data = json.dumps(oapc.load("l4").passport.data)
    dsl, data = (text.replace('["northwind-freight"]', recipients) for text in (dsl, data))
    return {".oap": dsl, ".json": data, ".yaml": dump_yaml(json.loads(data))}


def seconds(path):
    start = time.process_time()
    oapc.load(path).decide({})
    return time.process_time() - start


def mebibytes(path):
    # Reading reserves the largest allowed file without touching it, which is no real use.
    bounds.FILE_BYTES, allowed = path.stat().st_size, bounds.FILE_BYTES
    tracemalloc.start()
    oapc.load(path).decide({})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    bounds.FILE_BYTES = allowed
    return peak / 2**20


def main():
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            for suffix, text in texts(size).items():
                (path := Path(folder, f"passport{suffix}")).write_text(text)
                fastest = min(seconds(path) for _ in range(3))
                rows.setdefault(suffix, []).append((fastest, mebibytes(path)))
    print("| Format | 10,000 | 100,000 | Time ratio | Memory ratio |\n|---|---|---|---|---|")
    for suffix, (small, large) in rows.items():
        sizes = " | ".join(f"{taken:.2f} s, {peak:.0f} MiB" for taken, peak in (small, large))
        print(f"| `{suffix}` | {sizes} | {large[0] / small[0]:.1f} | {large[1] / small[1]:.1f} |")


if __name__ == "__main__":
    main()
