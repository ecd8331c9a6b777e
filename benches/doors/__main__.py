"""Sends oversized inputs through every door: `python benches/doors target/release/hognose [WORD...]`.

It needs Linux and the package. With words, only the rows that hold them all are run. It fails if an input crashes its process,
passes the deadline or twice the memory limit, meets a limit at its usual size, or does not name one when it is past it.
"""

from __future__ import annotations

import re
import sys
import tempfile
from pathlib import Path
from typing import Any

from doors import DOORS, Door
from inputs import INPUTS, PAST
from process import Run

# The default limits, with a second in which to start, read the input and write the answer.
MOST_SECONDS, MOST_CONFINED_SECONDS, MOST_MIB = 5 + 1, 30 + 1, 2 * 256
LIMIT = re.compile(rb'[^"\n]{0,60}(?:\blimit\b|TimeoutError)[^"\n]{0,50}')


def attempt(door: Door, kind: str, size: str, content: Any) -> tuple[Run, str, list[str]]:
    """The run, the limit that it named, and its faults."""
    with tempfile.TemporaryDirectory() as folder:
        run = Run(Path(folder))
        try:
            said, has_answered = door(run, content), True
        except (OSError, AssertionError):
            said, has_answered = b"", False
        has_crashed = run.end()
    named = LIMIT.search(said[:3000] + said[-3000:])
    checks = {
        "CRASHED": has_crashed or not has_answered,
        "LATE": run.seconds > (MOST_CONFINED_SECONDS if kind == "program" else MOST_SECONDS),
        "TOO LARGE": run.peak_mib > MOST_MIB,
        "NO LIMIT NAMED": size == PAST and not named,
        "REFUSED": size in ("usual", "ten times") and bool(named),
    }
    return run, named[0].decode(errors="replace") if named else "", [fault for fault, holds in checks.items() if holds]


def main() -> int:
    runs, doors, failures = [], set(), 0
    for kind, inputs in INPUTS.items():
        for size, make in inputs.items():
            rows = [(f"{kind}, {size}: {name}", name, door) for name, taken, door in DOORS if taken == kind]
            rows = [row for row in rows if all(word in row[0] for word in sys.argv[2:])]
            content = make() if rows else None
            for row, name, door in rows:
                run, named, faults = attempt(door, kind, size, content)
                print(f"{run.seconds * 1000:6.0f} ms {run.peak_mib:5} MiB  {row:80} {' '.join(faults)} {named}", flush=True)
                runs.append((run, row))
                doors.add(name)
                failures += bool(faults)
    slowest, largest = max(runs, key=lambda pair: pair[0].seconds), max(runs, key=lambda pair: pair[0].peak_mib)
    print(f"\n{len(runs)} runs through {len(doors)} doors, of which {failures} failed.")
    print(f"The slowest took {slowest[0].seconds:.1f} s ({slowest[1]}), and the largest {largest[0].peak_mib} MiB ({largest[1]}).")
    return bool(failures)


sys.exit(main())
