"""Timing, test data and tables for the benchmarks."""

import compileall
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "benchmarks" / "work"
EVREPORT = str(Path(sys.executable).with_name("evreport"))

# A child starts with its parent's peak memory on record, so a small process launches the one that is measured.
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(os.waitstatus_to_exitcode(status))
"""


def work_file(name: str) -> Path:
    WORK.mkdir(exist_ok=True)
    return WORK / name


def scored(rows: int, positive_share: float = 0.1, seed: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """Calibrated, untied scores with an AUC near 0.8, and their outcomes as 0 and 1."""
    random = np.random.default_rng(seed)
    truth = (random.random(rows) < positive_share).astype(np.int64)
    logit = 1.2 * (random.normal(size=rows) + 1.2 * truth - 0.6) + np.log(positive_share / (1 - positive_share))
    return 1 / (1 + np.exp(-logit)), truth


def best_time(call: Callable[[], object], repeats: int = 3) -> float:
    """The fastest of several calls, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


@cache
def compile_bytecode(*folders: Path) -> None:
    for folder in folders:
        compileall.compile_dir(folder, quiet=2, workers=0)


def process(*command: object, repeats: int = 3) -> tuple[float, float]:
    """The fastest of several runs of a whole process: its seconds, and its peak memory in GB."""
    compile_bytecode(ROOT / "evreport", ROOT / "r_compat", Path(np.__file__).parents[1])
    runs = []
    for _ in range(repeats):
        done = subprocess.run([sys.executable, "-c", _LAUNCHER, *map(str, command)], capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stderr}")
        seconds, peak = map(float, done.stdout.split())
        runs.append((seconds, peak / 1e9))
    return min(runs)


def against(ratio: float, at_least: float = 0, at_most: float = float("inf")) -> str:
    """A ratio for a table, marked where it misses its target."""
    return f"{ratio:.{2 if ratio < 2 else 1}f}x{'' if at_least <= ratio <= at_most else ' (missed)'}"


def print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(headings)} |\n|{' --- |' * len(headings)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
