"""Finding the traces, naming them as saved lines do, and detecting that one has changed."""

import contextlib
import json
import os
import re
from typing import Any, Iterable, Iterator, Optional

from .status import NO_RESULT, USAGE, Failure

Run = dict[str, Any]  # a saved line
Stamp = Optional[list[int]]  # see stamp_of


def saved_name(path: str) -> str:
    """A path as JSON has it, where each invalid byte is U+FFFD."""
    return re.sub("[\udc80-\udcff]", "\ufffd", path)


def identity(path: str) -> str:
    return saved_name(os.path.abspath(path))


def files_below(folder: str) -> Iterator[str]:
    """As traceLua lists them: by name, without hidden ones and links to folders."""
    for name in sorted(os.listdir(folder), key=os.fsencode):
        path = folder.rstrip("/") + "/" + name
        if name.startswith("."):
            continue
        if os.path.isfile(path) or not os.path.exists(path):
            yield path
        elif os.path.isdir(path) and not os.path.islink(path):
            yield from files_below(path) if os.access(path, os.R_OK) else [path]


def find_traces(paths: list[str], output: str) -> dict[str, str]:
    """Each trace's path by its identity."""
    traces: dict[str, str] = {}
    own = os.path.abspath(output)
    for given in paths:
        if given == "-" or os.path.realpath(given) == os.path.realpath(output):
            raise Failure(USAGE, f"{given} cannot be a trace: it is standard input or the output")
        found = list(files_below(given)) if os.path.isdir(given) else [given]
        if not found:
            raise Failure(NO_RESULT, f"{given}: the folder holds no files")
        for path in found:
            first = traces.setdefault(identity(path), path)
            if first != path and os.path.abspath(first) != os.path.abspath(path):
                raise Failure(USAGE, f"{first} and {path} have one name in JSON; rename one")
    traces.pop(saved_name(own), None)
    return traces


def parse_line(line: bytes) -> Optional[Run]:
    with contextlib.suppress(ValueError, RecursionError):
        run = json.loads(line.decode())
        if isinstance(run, dict) and isinstance(run.get("trace"), str):
            return run
    return None


def hidden_beside(output: str, ending: str) -> str:
    folder, name = os.path.split(output)
    return os.path.join(folder, f".{name}.{ending}")


def stamp_of(path: str) -> Stamp:
    """What any write to a file changes, even one that restores its date. None if it is absent."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


class Stamps:
    """The stamp that each trace had before it was analysed, in a hidden file beside the output.

    A stamp is written before its trace's line, and the last one of a trace holds.
    """

    def __init__(self, output: str) -> None:
        self.path = hidden_beside(output, "stamps")
        self.known: dict[str, Stamp] = {}
        # Release 0.1.0 kept no stamps, so the date of an output of its driver has to do.
        was_driven = os.path.exists(hidden_beside(output, "fleet"))
        self.written_at = os.stat(output).st_mtime_ns if was_driven else None
        with contextlib.suppress(FileNotFoundError), open(self.path, "rb") as file:
            for line in file:
                entry = parse_line(line)
                if entry:
                    self.known[identity(entry["trace"])] = entry.get("stamp")

    def has_changed(self, path: str) -> bool:
        """A trace that is gone has not: its line is all that is left of it."""
        stamp = stamp_of(path)
        if stamp is None:
            return False
        if identity(path) in self.known:
            return stamp != self.known[identity(path)]
        _, modified_at, _ = stamp
        return self.written_at is not None and modified_at > self.written_at

    def write(self, stamps: Iterable[tuple[str, Stamp]]) -> None:
        with open(self.path, "a") as file:
            for path, stamp in stamps:
                # The newline comes first, to end a line that a crash has cut.
                file.write("\n" + json.dumps({"trace": saved_name(path), "stamp": stamp}))
