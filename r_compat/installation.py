"""Finding R and rpy2, and saying what to install where they are missing."""

import os
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

INSTALL_R = "Install R (on Debian or Ubuntu: apt install r-base-core), or set R_HOME to its home folder."
INSTALL_RPY2 = 'With R on the PATH, run pip install ".[r]" in the folder that evreport was installed from.'
_LAUNCHER = Path("bin", "R.exe" if os.name == "nt" else "R")


class RError(RuntimeError):
    """R is absent, raised an error, stopped or ran out of time. `output` is what it printed before that."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output


def search_path() -> str:
    """PATH, then the system's own folders: R's launcher needs sed and uname, and cron may give no PATH."""
    return os.pathsep.join(filter(None, [os.environ.get("PATH"), "/usr/local/bin", os.defpath]))


def has_rpy2() -> bool:
    return find_spec("rpy2") is not None


def find_home(named: str | Path | None = None) -> Path:
    """The home folder of the named R, else of the one in R_HOME, else of the first on the PATH."""
    folder = named or os.environ.get("R_HOME")
    launcher = shutil.which(Path(folder).absolute() / _LAUNCHER if folder else "R", path=search_path())
    if not launcher:
        if folder:
            raise RError(f"There is no R in {folder}: it has no {_LAUNCHER}. Name the folder that `R RHOME` prints.")
        raise RError(f"R was not found. {INSTALL_R}")
    # Asking lets the named folder be a prefix, such as a conda environment.
    environment = {name: value for name, value in os.environ.items() if name != "R_HOME"} | {"PATH": search_path()}
    try:
        asked = subprocess.run([launcher, "RHOME"], env=environment, capture_output=True, timeout=60, check=True)
    except (OSError, subprocess.SubprocessError) as error:
        raise RError(f"{launcher} does not start: {error} {INSTALL_R}") from error
    return Path(os.fsdecode(asked.stdout.strip()))
