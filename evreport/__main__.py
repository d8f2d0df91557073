"""The program: `evreport`, or `python -m evreport`."""

import gc
import sys

from evreport.cli import main


def program() -> int:
    # Imports make most of a run's objects, and none of them is garbage. Searching them, then and again on the way
    # out, took a quarter of a small report's time.
    gc.set_threshold(500_000)
    code = main()
    gc.freeze()
    return code


if __name__ == "__main__":
    sys.exit(program())
