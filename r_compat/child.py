"""The process that holds R. It is run as a script, and is the only code that imports rpy2.

Requests arrive on standard input and replies leave on standard output, pickled. A value is a triple, as in R itself:
its type, its data (bytes for numbers, else a list) and its attributes by name.
"""

import os
import pickle
import queue
import threading
from pathlib import Path
from typing import Any, BinaryIO


def _to_r(r: Any, value: tuple[str, Any, dict[str, Any]]) -> Any:
    kind, data, attributes = value
    if kind == "NULL":
        return r.NULL
    if kind == "list":
        made = r.ListSexpVector([_to_r(r, each) for each in data])
    elif kind == "character":
        made = r.StrSexpVector([r.NA_Character if each is None else each for each in data])
    elif kind == "double":
        made = r.FloatSexpVector.from_memoryview(memoryview(data).cast("d"))
    else:
        made = r.IntSexpVector.from_memoryview(memoryview(data).cast("i"))
        made = r.baseenv["as.logical"](made) if kind == "logical" else made
    for name, attribute in attributes.items():
        made = r.baseenv["attr<-"](made, name, _to_r(r, attribute))
    return made


def _from_r(r: Any, flat: Any) -> tuple[str, Any, dict[str, Any]]:
    """From what `flatten` in driver.R gives."""
    (kind,), data, names, attributes = flat
    if kind == "list":
        data = [_from_r(r, each) for each in data]
    elif kind == "character":
        data = [None if each is r.NA_Character else each for each in data]
    else:
        data = data.memoryview().tobytes() if kind != "NULL" and len(data) else b""
    return kind, data, {name: _from_r(r, each) for name, each in zip(names, attributes, strict=True)}


def _listen(requests: BinaryIO, waiting: "queue.SimpleQueue[Any]") -> None:
    """Ends the process when the parent goes, even if R is in an endless loop."""
    try:
        while True:
            waiting.put(pickle.load(requests))
    finally:
        os._exit(0)


def _print(s: str) -> None:
    os.write(2, s.encode(errors="replace"))


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    waiting: queue.SimpleQueue[Any] = queue.SimpleQueue()

    from rpy2 import rinterface
    from rpy2.rinterface_lib import callbacks, embedded

    r: Any = rinterface
    callbacks.consolewrite_print = callbacks.consolewrite_warnerror = _print
    embedded.set_initoptions(("R", "--quiet", "--no-save", "--no-restore"))  # type: ignore[arg-type]
    r.initr(interactive=False)
    driver = r.baseenv["new.env"](parent=r.baseenv)
    r.baseenv["sys.source"](str(Path(__file__).with_name("driver.R")), envir=driver)
    threading.Thread(target=_listen, args=(requests, waiting), daemon=True).start()
    while True:
        reply = _from_r(r, driver["answer"](*(_to_r(r, part) for part in waiting.get())))
        pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()


if __name__ == "__main__":
    main()
