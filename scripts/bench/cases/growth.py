"""How the cost grows: with the trace, with less memory, with more cores, and since the release."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import peer
import sql
from harness import EXAMPLE, HERE, Bench, Command, Unavailable, case, run_once, show

IN_ONE_GIB = ["sh", "-c", 'ulimit -c 0 && ulimit -d 1048576 && exec "$@"', "sh"]


@case
def scaling(bench: Bench) -> None:
    large, small = bench.alternate(*(bench.lua("cpu", bench.tiled("busy", n)) for n in (100, 10)))
    show("cpu, busy x100", large,
         bench.verdict(large.seconds / small.seconds, " x the time of x10", 11),
         bench.verdict(large.peak / small.peak, " x its memory", 11))


@case
def capped(bench: Bench) -> None:
    trace = bench.tiled("busy", 100)
    command = bench.lua("summary", trace)
    free = run_once(command)
    held = run_once([*IN_ONE_GIB, *command])
    bench.missed += held.output != free.output
    show("summary, busy x100, in 1 GiB", held,
         f"{held.seconds / free.seconds:.2f} x the time without a cap",
         "the same answer" if held.output == free.output else "A DIFFERENT ANSWER")
    asking = peer.command(bench, trace, sql.SUMMARY)
    if asking:
        theirs = run_once([*IN_ONE_GIB, *asking], may_fail=True)
        show(f"  {sql.SUMMARY.label}", theirs, f"no answer: exit status {theirs.status}"
             if theirs.status else f"{theirs.seconds / held.seconds:.1f} x our time")


def serial_share(bench: Bench, trace: Path) -> float:
    """With sixteen threads, the first does only what no other can, and a sixteenth of the rest."""
    child = subprocess.Popen(bench.lua("cpu", trace), stdout=subprocess.DEVNULL,
                             env={**os.environ, "TRACELUA_THREADS": "16"})
    os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)  # not reaped, so /proc still has it
    first_ns = int(Path(f"/proc/{child.pid}/task/{child.pid}/schedstat").read_text().split()[0])
    usage = os.wait4(child.pid, 0)[2]
    total: float = usage.ru_utime + usage.ru_stime
    return first_ns / 1e9 / total


@case
def serial(bench: Bench) -> None:
    for name, copies in (("busy", 10), ("phone", 100)):
        trace = bench.tiled(name, copies)
        share = statistics.median(serial_share(bench, trace) for _ in range(bench.runs))
        show(f"serial work of cpu, {name} x{copies}", None, bench.verdict(100 * share, "%", 25))


def seconds_to_run(command: Command) -> float:
    began = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began


@case
def start(bench: Bench) -> None:
    build = 'mkdir -p "$2" && git -C "$0" archive "$1" | tar -x -C "$2" && make -s -j2 -C "$2"'
    release = bench.made(f"release-{bench.release}", lambda out: [
        "sh", "-c", build, HERE.parent.parent, bench.release, out]) / "build/traceLua"
    rounds = [[seconds_to_run([program, "cpu", EXAMPLE]) for program in (bench.program, release)]
              for _ in range(20 * bench.runs)]
    ours, before = (statistics.median(times) for times in zip(*rounds))
    show("cpu, examples/trace.pb", None, f"{ours * 1000:.1f} ms",
         bench.verdict(ours / before, " x the last release", 0.7))
    asking = peer.command(bench, EXAMPLE, sql.CPU)
    if asking:
        theirs = statistics.median(seconds_to_run(asking) for _ in range(4 * bench.runs))
        show("  trace_processor", None, f"{theirs * 1000:.1f} ms",
             f"{theirs / ours:.1f} x our time",
             peer.compare(bench, EXAMPLE, sql.CPU, run_once(asking).output))


def heap_dump(bench: Bench, objects: int) -> Path:
    if not bench.has_shared():
        raise Unavailable("the heap dumps are made by a program in the folder SHARED")
    return bench.made(f"heap{objects}", lambda out: [
        sys.executable, bench.shared / "bench/make-heap", str(objects), out])


@case
def java_heap(bench: Bench) -> None:
    large, small = bench.alternate(
        *(bench.lua("java_heap", heap_dump(bench, n)) for n in (2_000_000, 200_000)))
    show("java_heap, 2,000,000 objects", large,
         bench.verdict(large.seconds / small.seconds, " x the time of 200,000", 12))
