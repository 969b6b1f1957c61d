"""The questions that users ask of large Perfetto traces, with trace_processor beside each that it
can answer if TRACE_PROCESSOR names it."""

import json
import os
import shutil
from pathlib import Path
from typing import Optional, Sequence

from harness import Bench, Measure, case, run_once, show

EVERY_TABLE = """local rows = 0
for _, name in ipairs(trace:tables()) do
  if name ~= "ftrace_event" then rows = rows + #trace[name] end
end
return rows"""
# The CPU time in runs that ended. `cpu` adds those that did not, and leaves out gaps.
CPU_TIME_LUA = 'trace.sched:where { open = false }:where("utid", "~=", 0):col("dur"):sum()'
CPU_TIME_SQL = """select sum(dur) from sched
where dur >= 0 and utid not in (select utid from thread where tid = 0)"""

CPU_SQL = """select process.name, sum(dur) from sched join thread using (utid)
left join process using (upid) where dur >= 0 and tid != 0 group by upid order by 2 desc limit 20"""
SLICES_SQL = """select name, count(*), sum(dur) from slice where dur >= 0
group by name order by 3 desc limit 20"""
LATENCY_SQL = """select utid, count(*), sum(dur), max(dur) from thread_state
where state in ('R', 'R+') and ts - trace_start() between 1e9 and 2e9
group by utid order by 3 desc limit 20"""
EVENTS_LUA = """return { #trace:events("sched_switch"), #trace:events("sched_waking"),
  #trace:events("cpu_idle") }"""
EVENTS_SQL = """select name, count(*) from ftrace_event
where name in ('sched_switch', 'sched_waking', 'cpu_idle') group by name"""


def ask_peer(bench: Bench, trace: Path, sql: str, runs: int) -> Optional[Measure]:
    """trace_processor is spared its table of raw events, unless the query reads that."""
    peer = shutil.which(os.environ.get("TRACE_PROCESSOR", ""))
    if not peer:
        return None
    query = bench.folder / "query.sql"
    query.write_text(sql)
    flags = [] if "ftrace_event" in sql else ["--no-ftrace-raw"]
    answers = [run_once([peer, *flags, "-q", query, trace]) for _ in range(runs)]
    return sorted(answers, key=lambda answer: answer.seconds)[runs // 2]


def question(bench: Bench, name: str, trace: Path, words: Sequence[str], sql: str,
             time_most: float, peak_most: Optional[float] = None) -> None:
    ours = bench.against_md5(name, trace, words, time_most, peak_most)
    theirs = ask_peer(bench, trace, sql, bench.runs)
    if theirs:
        show("  trace_processor", theirs, f"{theirs.seconds / ours.seconds:.1f} x our time",
             f"{theirs.peak / ours.peak:.1f} x our memory")


def compare_cpu_time(bench: Bench, trace: Path) -> None:
    answer = ask_peer(bench, trace, CPU_TIME_SQL, 1)
    if not answer:
        return
    ours = json.loads(run_once(bench.lua("-e", CPU_TIME_LUA, trace)).output)["result"]
    theirs = int(answer.output.split()[-1])
    bench.missed += ours != theirs
    show("  its CPU time", None, "the same" if ours == theirs else f"DIFFERENT: {ours}, {theirs}")


def both(bench: Bench) -> list[tuple[str, Path]]:
    return [("busy x10", bench.tiled("busy", 10)), ("phone x100", bench.tiled("phone", 100))]


@case
def cpu(bench: Bench) -> None:
    for name, trace in both(bench):
        question(bench, f"cpu, {name}", trace, ["cpu"], CPU_SQL, 1.3, 1.5)
        compare_cpu_time(bench, trace)


@case
def slices(bench: Bench) -> None:
    question(bench, "slices, sdk", bench.sdk(), ["slices"], SLICES_SQL, 4, 2)
    question(bench, "slices, sdk.json", bench.sdk("json"), ["slices"], SLICES_SQL, 4, 1)
    question(bench, "slices, phone x100", bench.tiled("phone", 100), ["slices"], SLICES_SQL, 2)


@case
def summary(bench: Bench) -> None:
    report = ["report", "-f", "html", "-o", str(bench.folder / "report.html")]
    for name, trace in both(bench):
        bench.against_md5(f"summary, {name}", trace, ["summary"], 5, 1.8)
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
    question(bench, "three kinds of event, busy x10", trace, ["-e", EVENTS_LUA], EVENTS_SQL, 2.5)


@case
def windows(bench: Bench) -> None:
    question(bench, "latency of one second, busy x10", bench.tiled("busy", 10),
             ["latency", "--from", "1s", "--to", "2s"], LATENCY_SQL, 1.5, 0.3)
    each = ["critical_path", "--each", "Choreographer#doFrame*"]
    long, short = bench.alternate(*(bench.lua(*each, bench.tiled("phone", n)) for n in (10, 1)))
    show("critical_path --each, phone x10", long,
         bench.verdict(long.seconds / short.seconds, " x the time of x1", 12))


@case
def tables(bench: Bench) -> None:
    bench.against_md5("every table, busy x10", bench.tiled("busy", 10), ["-e", EVERY_TABLE], 6, 3)
