"""Run the named benchmarks, or all of them, each in a process of its own."""

import subprocess
import sys

from benchmarks.harness import ROOT

ALL = ("arrays", "reports", "shapes", "reading", "r_script", "scheduled_run", "scale", "simulation", "verdicts")

failed = [
    name
    for name in sys.argv[1:] or ALL
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], cwd=ROOT).returncode
]
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
