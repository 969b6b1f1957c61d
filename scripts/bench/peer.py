"""Perfetto's trace_processor, which runs beside traceLua if TRACE_PROCESSOR names it."""

import csv
import json
import os
import shutil
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional, Sequence

from harness import Bench, Command, Measure, run_once, show

MOST_RUNS = 3  # one run on a large trace takes ten seconds or more


@dataclass
class Question:
    sql: str  # $start is our start of the trace; trace_start() can be earlier, as it counts polls
    lua: str = ""  # gives the same rows, under the same column names
    lua_options: Sequence[str] = ()
    label: str = "trace_processor"


def program() -> Optional[str]:
    name = os.environ.get("TRACE_PROCESSOR")
    if not name:
        return None
    return shutil.which(name) or sys.exit(f"TRACE_PROCESSOR: {name} is not a program")


def our_answer(bench: Bench, trace: Path, *words: str) -> Any:
    return json.loads(run_once(bench.lua(*words, trace)).output)["result"]


def command(bench: Bench, trace: Path, question: Question) -> Optional[Command]:
    """trace_processor is spared its table of raw events, unless the query reads that."""
    peer = program()
    if not peer:
        return None
    query = bench.folder / "query.sql"
    start = our_answer(bench, trace, "-e", "trace.start_ts")
    query.write_text(question.sql.replace("$start", str(start)))
    flags = [] if "ftrace_event" in question.sql else ["--no-ftrace-raw"]
    return [peer, *flags, "-q", query, trace]


def compare(bench: Bench, trace: Path, question: Question, output: str) -> str:
    theirs = list(csv.DictReader(output.strip().splitlines()))
    result = our_answer(bench, trace, *question.lua_options, "-e", question.lua)
    ours = [{name: str(value) for name, value in row.items()} for row in result]
    if ours and ours == theirs:
        return "the same answer"
    bench.missed += 1
    return (f"A DIFFERENT ANSWER\n    only ours: {[row for row in ours if row not in theirs]}"
            f"\n    only theirs: {[row for row in theirs if row not in ours]}")


def beside(bench: Bench, ours: Measure, trace: Path, question: Question) -> None:
    """Follows our own runs, which have warmed the page cache."""
    asking = command(bench, trace, question)
    if not asking:
        return
    answers = [run_once(asking) for _ in range(min(bench.runs, MOST_RUNS))]
    theirs = Measure(statistics.median(answer.seconds for answer in answers),
                     statistics.median(answer.peak for answer in answers), answers[0].output)
    notes = [f"{theirs.seconds / ours.seconds:.1f} x our time",
             f"{theirs.peak / ours.peak:.1f} x our memory"]
    if question.lua:
        notes.append(compare(bench, trace, question, theirs.output))
    show(f"  {question.label}", theirs, *notes)
