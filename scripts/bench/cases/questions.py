"""The questions that users ask of large Perfetto traces, with trace_processor beside each that it
can answer if TRACE_PROCESSOR names it."""

from pathlib import Path
from typing import Optional, Sequence

import peer
import sql
from harness import Bench, case, show

EVERY_TABLE = """local rows = 0
for _, name in ipairs(trace:tables()) do
  if name ~= "ftrace_event" then rows = rows + #trace[name] end
end
return rows"""


def question(bench: Bench, name: str, trace: Path, words: Sequence[str], theirs: peer.Question,
             time_most: float, peak_most: Optional[float] = None) -> None:
    peer.beside(bench, bench.against_md5(name, trace, words, time_most, peak_most), trace, theirs)


def both(bench: Bench) -> list[tuple[str, Path]]:
    return [("busy x10", bench.tiled("busy", 10)), ("phone x100", bench.tiled("phone", 100))]


@case
def cpu(bench: Bench) -> None:
    for name, trace in both(bench):
        question(bench, f"cpu, {name}", trace, ["cpu"], sql.CPU, 1.3, 1.5)


@case
def slices(bench: Bench) -> None:
    question(bench, "slices, sdk", bench.sdk(), ["slices"], sql.SLICES, 4, 2)
    question(bench, "slices, sdk.json", bench.sdk("json"), ["slices"], sql.SLICES, 4, 1)
    question(bench, "slices, phone x100", bench.tiled("phone", 100), ["slices"], sql.SLICES, 2)


@case
def summary(bench: Bench) -> None:
    report = ["report", "-f", "html", "-o", str(bench.folder / "report.html")]
    for name, trace in both(bench):
        question(bench, f"summary, {name}", trace, ["summary"], sql.SUMMARY, 5, 1.8)
        bench.against_md5(f"report, {name}", trace, report, 5, 1.8)
        size = (bench.folder / "report.html").stat().st_size
        show(f"report's page, {name}", None, bench.verdict(size / 1e6, " MB", 20))


@case
def export(bench: Bench) -> None:
    second = ["export", "-f", "perfetto", "--from", "10s", "--to", "11s",
              "-o", str(bench.folder / "part.pftrace")]
    bench.against_md5("export of one second, busy x10", bench.tiled("busy", 10), second)


@case
def events(bench: Bench) -> None:
    trace = bench.tiled("busy", 10)
    question(bench, "three kinds of event, busy x10", trace, ["-e", sql.EVENTS.lua],
             sql.EVENTS, 2.5)


@case
def windows(bench: Bench) -> None:
    question(bench, "latency of one second, busy x10", bench.tiled("busy", 10),
             ["latency", "--from", "1s", "--to", "2s"], sql.LATENCY, 1.5, 0.3)
    # The example has twenty times as many frames for its size, so only its late one is taken.
    frames = "Choreographer#doFrame" + ("*" if bench.has_shared() else " 140")
    each = ["critical_path", "--each", frames]
    long, short = bench.alternate(*(bench.lua(*each, bench.tiled("phone", n)) for n in (10, 1)))
    show("critical_path --each, phone x10", long,
         bench.verdict(long.seconds / short.seconds, " x the time of x1", 12))
    peer.beside(bench, long, bench.tiled("phone", 10), sql.critical_path(frames))


@case
def tables(bench: Bench) -> None:
    bench.against_md5("every table, busy x10", bench.tiled("busy", 10), ["-e", EVERY_TABLE], 6, 3)
