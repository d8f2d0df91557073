"""The mail's chart. Importing matplotlib takes a third as long as a whole report, so a second process does it.

That process runs this file by its path, and so imports nothing else of the package.
"""

import pickle
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from evreport.render.chart import Chart

_SECONDS = 120


def chart_png(chart: Chart, colour: str) -> bytes:
    """Call it from a thread, while the PDF is laid out."""
    if "matplotlib" not in sys.modules:
        # Where Python cannot start itself, as in some embedded interpreters, the chart is drawn here after all.
        with suppress(OSError, subprocess.SubprocessError):
            command, order = [sys.executable, "-P", __file__], pickle.dumps((chart, colour))
            image = subprocess.run(command, input=order, capture_output=True, check=True, timeout=_SECONDS).stdout
            if image.startswith(b"\x89PNG"):
                return image
    return _draw(chart, colour)


def _draw(chart: Chart, colour: str) -> bytes:
    from evreport.render.figure import figure, image_bytes

    return image_bytes(figure([chart], colour), Path("chart.png"))


if __name__ == "__main__":
    import gc
    import os

    gc.disable()
    sys.stdout.buffer.write(_draw(*pickle.load(sys.stdin.buffer)))
    sys.stdout.flush()
    # The run is waiting, and there is nothing to tidy up.
    os._exit(0)
