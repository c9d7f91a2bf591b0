"""Run every benchmark in this folder, each in its own process. Exits with 1 if any fails or misses.

Run: make speed
"""

import os
import platform
import re
import sqlite3
import subprocess
import sys
from pathlib import Path


def processor():
    details = Path("/proc/cpuinfo")
    named = details.exists() and re.search(r"model name\s*: (.+)", details.read_text())
    return named[1] if named else platform.processor() or platform.machine()


def main():
    print(
        f"{processor()}, {os.cpu_count()} cores, {platform.system()}, "
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}."
    )
    this, missed = Path(__file__), []
    for script in sorted(set(this.parent.glob("*.py")) - {this}):
        print(f"\n### {script.name}\n", flush=True)
        if subprocess.run([sys.executable, script]).returncode:
            missed.append(script.name)
    sys.exit(f"\nMissed a target or failed: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
