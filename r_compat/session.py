"""One warm R in a child process, which a script can end or crash without harm to this one."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self, cast

from r_compat.installation import INSTALL_RPY2, RError, find_home, has_rpy2, search_path
from r_compat.values import Value, from_r, to_r

_MOST_OUTPUT = 1 << 20
_SECONDS_TO_START = 120
_START_REMEDY = "It must be built with --enable-R-shlib, and an older R needs rpy2-rinterface 3.6.5."


@dataclass(frozen=True)
class Reply:
    value: Any
    output: str
    """What R printed, messages included; at most the last megabyte."""
    warnings: tuple[str, ...]


class Session:
    """R, started once and called from any thread. `timeout` is the seconds allowed for each call."""

    def __init__(self, r_home: str | Path | None = None, timeout: float = 600) -> None:
        self.home = find_home(r_home)
        if not has_rpy2():
            raise RError(f"rpy2, which connects Python to R, is not installed. {INSTALL_RPY2}")
        self.timeout = timeout
        self._turn = threading.Lock()
        self._scratch = tempfile.TemporaryDirectory(prefix="r_compat-", ignore_cleanup_errors=True)
        self._console = Path(self._scratch.name, "console")
        self._read_up_to = 0
        self._process = self._launch()
        self._end = weakref.finalize(self, _end, self._process, self._scratch)
        try:
            about = self._exchange("R.Version", [], None, True, _SECONDS_TO_START).value
        except RError as error:
            raise RError(f"The R in {self.home} did not start under rpy2. {_START_REMEDY}", error.output) from None
        self.version = f"{about['major']}.{about['minor']}"

    def call(self, function: str, /, *arguments: Any, **named: Any) -> Reply:
        """Call a function by name, such as `median` or `stats::median`. Raises RError where R does."""
        names = [""] * len(arguments) + list(named) if named else None
        return self._exchange(function, [*arguments, *named.values()], names, True, self.timeout)

    def function(self, name: str) -> Callable[..., Any]:
        """An R function as a Python one, which gives just the value."""
        return lambda *arguments, **named: self.call(name, *arguments, **named).value

    def source(self, script: str | Path) -> Reply:
        """Run a script as R's `source` does, from its own folder."""
        arguments = [str(Path(script).absolute()), True]
        return self._exchange("base::source", arguments, ["file", "chdir"], False, self.timeout)

    @property
    def is_open(self) -> bool:
        return self._end.alive

    def close(self) -> None:
        self._end()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _launch(self) -> "subprocess.Popen[bytes]":
        # `R CMD` sets the library path that this R was built for, which cannot be done once a process runs.
        launcher = [] if os.name == "nt" else [str(self.home / "bin" / "R"), "CMD"]
        settings = {"R_HOME": str(self.home), "PATH": search_path(), "TMPDIR": self._scratch.name}
        with self._console.open("ab") as console:
            return subprocess.Popen(
                [*launcher, sys.executable, "-P", str(Path(__file__).with_name("child.py"))],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=console,
                # ABI mode needs no compiler, and is tied to no one build of R.
                env={**os.environ, **settings, "RPY2_CFFI_MODE": "ABI"},
                start_new_session=True,
            )

    def _exchange(
        self, function: str, arguments: list[Any], names: list[str] | None, wanted: bool, seconds: float
    ) -> Reply:
        listed = "list", [to_r(each) for each in arguments], {"names": to_r(names)} if names else {}
        with self._turn:
            if not self.is_open:
                raise RError("This R session has ended. Start another.")
            reply = self._round_trip((to_r(function), listed, to_r(wanted)), seconds)
            output = self._new_output()
        value, error, warnings = from_r(reply)
        if error is not None:
            # A missing package shows only as a warning, ahead of the error that it leads to.
            raise RError(error, output + "".join(f"Warning: {each}\n" for each in warnings))
        return Reply(value, output, tuple(warnings))

    def _round_trip(self, request: tuple[Value, ...], seconds: float) -> Value:
        requests, replies = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        late = threading.Event()

        def give_up() -> None:
            late.set()
            _kill(self._process)

        alarm = threading.Timer(min(seconds, threading.TIMEOUT_MAX), give_up)
        alarm.start()
        try:
            pickle.dump(request, requests, pickle.HIGHEST_PROTOCOL)
            requests.flush()
            return cast(Value, pickle.load(replies))
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            status, output = self._process.wait(), self._new_output()
            self.close()
            if late.is_set():
                raise RError(f"R did not finish within {seconds:g} seconds, and was stopped.", output) from None
            how = f"crashed ({signal.strsignal(-status)})" if status < 0 else f"quit with status {status}"
            raise RError(f"R {how} before it answered.", output) from None
        except BaseException:
            # After an interrupt, the next reply in the pipe would be taken for the answer to another call.
            self.close()
            raise
        finally:
            alarm.cancel()

    def _new_output(self) -> str:
        with self._console.open("rb") as console:
            console.seek(max(self._read_up_to, self._console.stat().st_size - _MOST_OUTPUT))
            text = console.read().decode(errors="replace")
            self._read_up_to = console.tell()
        return text


def _kill(process: "subprocess.Popen[bytes]") -> None:
    """R, and whatever it started."""
    if sys.platform == "win32":
        process.kill()
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)


def _end(process: "subprocess.Popen[bytes]", scratch: "tempfile.TemporaryDirectory[str]") -> None:
    _kill(process)
    with contextlib.suppress(BrokenPipeError), process:
        pass
    scratch.cleanup()
