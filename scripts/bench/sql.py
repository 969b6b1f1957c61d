"""The benchmark's questions as trace_processor takes them.

Each asks for less than the metric that it stands beside. Its rows are checked against traceLua's
tables, since the metrics also count unfinished runs and leave out gaps, which this SQL does not."""

from peer import Question

CPU = Question(
    """select ifnull(pid, -1) as pid, sum(dur) as total
    from sched join thread using (utid) left join process using (upid)
    where dur >= 0 and tid != 0 group by upid order by total desc, pid limit 20""",
    """trace.sched:where("not open and utid ~= 0"):group_by("upid"):agg("total = sum(dur)")
    :select("pid = coalesce(pid, -1)", "total"):sort("-total", "pid"):head(20)""")

# trace_processor does not double the quotes in a cell of its CSV.
SLICES = Question(
    """select replace(name, '"', '""') as name, count(*) as count, sum(dur) as total from slice
    where dur >= 0 group by slice.name order by total desc, slice.name limit 20""",
    """trace.slice:where("not open"):group_by("name")
    :agg("count = count()", "total = sum(dur)"):sort("-total", "name"):head(20)""")

LATENCY = Question(
    """with second(start, stop) as (select $start + 1000000000, $start + 2000000000)
    select tid, sum(min(ts + dur, stop) - max(ts, start)) as total
    from second, thread_state join thread using (utid)
    where state in ('R', 'R+') and dur >= 0 and ts < stop and ts + dur > start
    group by utid order by total desc, tid limit 20""",
    """trace.thread_state:where("state in ('R', 'R+') and not open")
    :group_by("utid"):agg("total = sum(dur)"):select("tid", "total")
    :sort("-total", "tid"):head(20)""",
    ["--from", "1s", "--to", "2s"])

EVENTS = Question(
    """select name, count(*) as count from ftrace_event
    where name in ('cpu_idle', 'sched_switch', 'sched_waking') group by name order by name""",
    """return {
      { name = "cpu_idle", count = #trace:events("cpu_idle") },
      { name = "sched_switch", count = #trace:events("sched_switch") },
      { name = "sched_waking", count = #trace:events("sched_waking") },
    }""")

# trace_processor has no counterpart of `summary`, which runs every metric that it can.
SUMMARY = Question(f"{CPU.sql};\n{SLICES.sql};\n{LATENCY.sql}", label="trace_processor, 3 queries")


def critical_path(slices: str) -> Question:
    """The time of each thread on each slice's path. Its rows are not compared."""
    return Question(f"""include perfetto module sched.thread_executing_span;
    create perfetto table frame as
    select utid, ts, dur from slice join thread_track on track_id = thread_track.id
    where slice.name glob '{slices}' and dur > 0;
    select interval_ts, utid, sum(dur) from _critical_path_by_intervals!(frame, _wakeup_graph)
    group by interval_ts, root_utid, utid""")
