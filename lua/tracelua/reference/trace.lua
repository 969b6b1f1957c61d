-- The fields and methods of a trace. See init.lua for the shape.

local function field(name, type, doc)
  return { name = name, type = type, doc = doc, example = "trace." .. name }
end

return {
  name = "trace",
  class = "tracelua.Trace",
  doc = "A recording, or a window of one. Each of its tables is a field, such as `trace.sched`, "
    .. "and exists for every format, even if it is empty.",
  entries = {
    field("start_ts", "integer", "The time of its first event, in nanoseconds."),
    field("end_ts", "integer", "The time of its last event."),
    field("dur", "integer", "`end_ts` minus `start_ts`."),
    field("origin", "integer", "The time from which times are shown: the whole trace's start, or 0 "
      .. "with `--absolute`."),
    field("cpu_count", "integer", "The number of CPUs over which `quality.coverage` is computed. "
      .. "It may be 0."),
    field("format", "string", "The kind of file that it came from, such as `perfetto`."),
    field("metadata", "table<string, string|number>", "Facts about the device and the recording."),
    field("perf_stats", "table<string, integer>",
      "perf's own accounting, such as `total_lost`. For other formats, every key is present and is "
        .. "0."),
    field("quality", "{ status: string, coverage: number?, warnings: string[] }",
      "How far the whole trace can be trusted. A result's own quality counts only the losses that "
        .. "affect what its script read. `status` is `complete`, `lossy` or `damaged`. `coverage` "
        .. "is the share of CPU time outside `trace.loss`, or nil if the time of some loss is "
        .. "unknown."),
    field("is_window", "boolean", "Whether it is a window, as it is under `--from` or `--during`."),
    field("whole", "tracelua.Trace", "For a window, the whole recording. For any other trace, the "
      .. "trace itself."),
    {
      name = "tables",
      params = {},
      returns = "string[]",
      doc = "The names of all its tables.",
      example = "trace:tables()",
    },
    {
      name = "has",
      params = { { "name", "string" } },
      returns = "boolean",
      doc = 'Whether a table or kernel event was recorded, which distinguishes "it did not happen" '
        .. 'from "it is not known". It is true if the data occurs in the trace. It is also true if '
        .. "the config enabled it, its data source ran, and the trace does not list it as failed, "
        .. "except for events that always fire, such as `sched_switch`. A script that reads data "
        .. "that was not recorded, without calling `has` or listing it in `uses`, gets no rows, a "
        .. "warning and the status `missing`.",
      example = 'trace:has("mark_victim")',
    },
    {
      name = "losses",
      params = { { "...", "string" } },
      returns = "tracelua.Table",
      doc = "The rows of `trace.loss` that affect any of the named tables, or every table. Only "
        .. "those rows then count towards the result's quality, whereas reading `trace.loss` makes "
        .. "every loss count.",
      example = 'trace:losses("sched")',
    },
    {
      name = "events",
      params = { { "name", "string" } },
      returns = "tracelua.Table",
      doc = "The kernel events of one name, with `ts`, `cpu`, `utid` and a column for each field. "
        .. "A field with one of those three names gets the prefix `arg_`. An event that was not "
        .. "recorded gives no rows.",
      example = 'trace:events("sched_switch"):head(3)',
    },
    {
      name = "event_names",
      params = {},
      returns = "string[]",
      doc = "The names of the kernel events that were recorded, sorted.",
      example = "trace:event_names()",
    },
    {
      name = "window",
      params = { { "from_ts?", "integer" }, { "to_ts?", "integer" } },
      returns = "tracelua.Trace",
      doc = "The trace from `from_ts` until just before `to_ts`, with the same ids; nil leaves "
        .. "that side unbounded. Intervals are clipped and `self_dur` is recomputed. `counter`, "
        .. "`memory`, `cpu_times` and `time_in_state` begin with their last earlier readings, "
        .. "moved to `from_ts`, unless their thread or process had ended. Tables without times, "
        .. "`ftrace_stats` among them, are unchanged, and a loss whose time is unknown is kept.",
      example = 'trace:window(trace.start_ts, trace.start_ts + tracelua.duration("50ms")).sched',
    },
    {
      name = "machine",
      params = { { "id", "integer" } },
      returns = "tracelua.Trace",
      doc = "The trace of one of the machines that `trace.machines` lists, with its own CPUs, "
        .. "threads and ids; 0 is the host. The first call for a machine reads the file again. A "
        .. "window gives the same window of that machine.",
      example = "trace:machine(0).sched:head(3)",
    },
    {
      name = "with",
      params = { { "rows", "table" } },
      returns = "tracelua.Trace",
      doc = "A trace that also has the given `slice` and `counter` rows, each a table or a list of "
        .. "rows. A slice needs `ts`, `dur`, `name`, and a `utid` or a `track_name`; a reading "
        .. "needs `ts`, `name` and `value`. Tracks, `depth`, `parent_id` and `self_dur` are "
        .. "computed, and further columns become args. `--with` does this from the command line.",
      example = 'trace:with { counter = { { ts = trace.start_ts, name = "n", value = 1 } } }',
    },
  },
}
