"""Run a traceLua metric on many traces with Dask, and append a JSON line for each to a file.

Run the same command again to resume. `traceLua rollup METRIC FILE` sums the file up.
"""

import argparse
import contextlib
import json
import logging
import os
import shutil
import signal
import subprocess
import sys
from typing import Optional

from .cluster import check_workers, connect, distribute
from .results import Results
from .status import INTERRUPTED, NO_RESULT, UNFINISHED, USAGE, Failure, say
from .traces import find_traces
from .worker import Job, version_of

# Handed on to traceLua as they are.
RUN_FLAGS = ("strict", "trust")
RUN_OPTIONS = {"param": "NAME=VALUE", "from": "T", "to": "T", "during": "GLOB", "with": "SCRIPT",
               "symfs": "DIR", "kallsyms": "FILE", "timeout": "T", "max-memory": "SIZE",
               "recorded": "NAME", "machine": "ID"}

TLS_OPTIONS = {"tls-ca-file": "the certificate of the cluster's authority",
               "tls-cert": "the driver's certificate",
               "tls-key": "its private key, unless the certificate's file holds that"}


def check_tls_options(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    files = [arguments.tls_ca_file, arguments.tls_cert, arguments.tls_key]
    if not any(files):
        return
    if not (arguments.tls_ca_file and arguments.tls_cert):
        parser.error("TLS needs both --tls-ca-file and --tls-cert")
    if not (arguments.scheduler or "").startswith("tls://"):
        parser.error("the --tls options need --scheduler tls://HOST:PORT")
    for path in files:
        if path and not os.access(path, os.R_OK):
            parser.error(f"cannot read {path}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tracelua-fleet", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("metric", metavar="METRIC", help="a built-in metric, one from a pack, or a Lua file")
    add("paths", metavar="PATH", nargs="+", help="traces or folders, at one path on every machine")
    add("-o", "--output", metavar="FILE", required=True, help="the results, which are appended")
    add("--scheduler", metavar="ADDRESS", help="such as tls://10.0.0.1:8786 (default: run here)")
    for name, meaning in TLS_OPTIONS.items():
        add(f"--{name}", metavar="FILE", help=f"with a tls:// scheduler: {meaning}")
    add("-j", "--jobs", metavar="N", type=int, default=len(os.sched_getaffinity(0)),
        help="traces at once, without --scheduler (default: the cores)")
    add("--program", metavar="FILE", help="traceLua (default: the one installed with this)")
    for name, value in RUN_OPTIONS.items():
        add(*["-p"] * (name == "param"), f"--{name}", dest=name, metavar=value, action="append",
            default=[], help="as for traceLua")
    for name in RUN_FLAGS:
        add(f"--{name}", action="store_true", help="as for traceLua")
    arguments = parser.parse_args()
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    check_tls_options(parser, arguments)
    return arguments


def find_program(given: Optional[str]) -> str:
    here = os.path.dirname(os.path.realpath(sys.argv[0]))
    for name in [given] if given else [f"{here}/traceLua", f"{here}/../build/traceLua", "traceLua"]:
        if found := shutil.which(name):
            return os.path.abspath(found)
    raise Failure(USAGE, f"cannot find {given or 'traceLua'}; name it with --program")


def make_job(arguments: argparse.Namespace) -> Job:
    """Has traceLua check the metric and its options, and gather what it needs."""
    program, given = find_program(arguments.program), vars(arguments)
    options = [f"--{name}={value}" for name in RUN_OPTIONS for value in given[name]]
    options += [f"--{name}" for name in RUN_FLAGS if given[name]]
    made = subprocess.run([program, "bundle", *options, "--", arguments.metric],
                          stdout=subprocess.PIPE)
    if made.returncode:
        sys.exit(made.returncode)
    bundle = json.dumps(json.loads(made.stdout) | {"same_version": True}).encode()
    return Job(program, version_of(program), os.getcwd(), tuple(options), bundle)


def run(arguments: argparse.Namespace) -> int:
    job, traces = make_job(arguments), find_traces(arguments.paths, arguments.output)
    total = len(traces)
    with contextlib.closing(Results(arguments.output, job)) as results:
        results.resume(traces)
        if len(traces) < total:
            say(f"resuming: {total - len(traces)} of {total} traces are done")
        if traces:
            with connect(arguments) as client:
                check_workers(client, job)
                distribute(client, job, list(traces.values()), results)
    done, counts = results.counts.total(), sorted(results.counts.items())
    say(f"{done} of {total} traces are in {arguments.output}: "
        + ", ".join(f"{count} {status}" for status, count in counts))
    return UNFINISHED if done < total else NO_RESULT if results.counts["failed"] == total else 0


def main() -> int:
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)
    logging.disable(logging.ERROR)  # Dask logs a traceback for each fault that it recovers from
    try:
        return run(parse_arguments())
    except Failure as failure:
        say(failure.args[1])
        return int(failure.args[0])
    except OSError as error:
        say(str(error))
        return UNFINISHED
    except KeyboardInterrupt:
        say("interrupted; run this again to resume")
        return INTERRUPTED
