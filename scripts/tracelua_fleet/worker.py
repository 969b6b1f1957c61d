"""What runs on a worker. It is sent there by value, so it imports only the standard library."""

import os
import shutil
import signal
import subprocess
from dataclasses import dataclass

LINE_START = b'{"metric":'


class Crash(Exception):
    """traceLua was killed, by the signal that the argument names."""


@dataclass(frozen=True)
class Job:
    """All that a worker needs, but for the trace."""

    program: str
    version: str
    folder: str
    options: tuple[str, ...]
    bundle: bytes


def program_of(job: Job) -> str:
    return shutil.which(job.program) or "traceLua"


def version_of(program: str) -> str:
    try:
        return subprocess.run([program, "--version"], capture_output=True, text=True).stdout.strip()
    except OSError:
        return "no traceLua"


def analyse(job: Job, path: str, exists: bool) -> bytes:
    """The trace's line. Raises if the fault may be this worker's, so that Dask tries again."""
    folder = job.folder if os.path.isdir(job.folder) else "/"
    if exists and not os.path.exists(os.path.join(job.folder, path)):
        raise OSError("the worker cannot see it; traces must have one path on every machine")
    command = [program_of(job), "-qfjson", *job.options, "--bundle", "/dev/stdin", "--", path]
    ran = subprocess.run(command, input=job.bundle, capture_output=True, cwd=folder,
                         env={**os.environ, "TRACELUA_THREADS": "1"})
    if ran.stdout.startswith(LINE_START) and ran.stdout.endswith(b"}\n"):
        return ran.stdout
    if ran.returncode < 0 and -ran.returncode not in (signal.SIGINT, signal.SIGTERM):
        raise Crash(signal.strsignal(-ran.returncode))
    raise OSError(ran.stderr.decode(errors="replace").strip() or f"exit status {ran.returncode}")
