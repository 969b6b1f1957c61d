-- The fields and methods of a trace. See init.lua for the shape.

local function field(name, type, doc)
  return { name = name, type = type, doc = doc, example = "trace." .. name }
end

return {
  name = "trace",
  class = "tracelua.Trace",
  doc = "A recording, or a window of one. Each of its tables is a field, such as `trace.sched`, "
    .. "and exists for every format, empty if need be.",
  entries = {
    field("start_ts", "integer", "The time of its first event, in nanoseconds."),
    field("end_ts", "integer", "The time of its last event."),
    field("dur", "integer", "`end_ts` less `start_ts`."),
    field("cpu_count", "integer", "How many CPUs `quality.coverage` is a share of; may be 0."),
    field("format", "string", "The kind of file that it came from, such as `perfetto`."),
    field("metadata", "table<string, string|number>", "Facts about the device and the recording."),
    field("perf_stats", "table<string, integer>",
      "perf's own accounting, such as `total_lost`. Every key is there for every format, at 0."),
    field("quality", "{ status: string, coverage: number?, warnings: string[] }",
      "How far all of it can be trusted; a result's own quality counts only the losses that "
        .. "affect what its script read. `status` is `complete`, `lossy` or `damaged`. `coverage` "
        .. "is the share of CPU time outside `trace.loss`, or nil if some loss cannot be placed."),
    field("is_window", "boolean", "Whether it is a window, as it is under `--from` or `--during`."),
    field("whole", "tracelua.Trace", "The recording that a window is part of; else the trace."),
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
      doc = "Whether a table or kernel event was recorded: it was seen; or it was asked for, "
        .. "its source is seen to have run, and the trace does not list it as failed. What always "
        .. "fires, such as `sched_switch`, must be seen. This tells \"none happened\" from \"we "
        .. "cannot know\". A script that reads what was not recorded, without asking this or "
        .. "listing it in `uses`, gets no rows, a warning and the status `missing`.",
      example = 'trace:has("mark_victim")',
    },
    {
      name = "losses",
      params = { { "...", "string" } },
      returns = "tracelua.Table",
      doc = "The rows of `trace.loss` that affect any of the named tables, or every table. Only "
        .. "those then count for the result's quality, whereas reading `trace.loss` counts all.",
      example = 'trace:losses("sched")',
    },
    {
      name = "events",
      params = { { "name", "string" } },
      returns = "tracelua.Table",
      doc = "The kernel events of one name, with `ts`, `cpu`, `utid` and a column for each field. "
        .. "A field with one of those three names gets `arg_` in front. An event that was not "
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
        .. "that side unbounded. Intervals are clipped and `self_dur` follows. `counter`, "
        .. "`memory`, `cpu_times` and `time_in_state` begin with their last earlier readings, "
        .. "stamped `from_ts`, unless their thread or process had ended. Tables without times, "
        .. "`ftrace_stats` among them, stay whole, and so does a loss that cannot be placed.",
      example = 'trace:window(trace.start_ts, trace.start_ts + tracelua.duration("50ms")).sched',
    },
    {
      name = "with",
      params = { { "rows", "table" } },
      returns = "tracelua.Trace",
      doc = "A trace that also has the given `slice` and `counter` rows, each a table or a list of "
        .. "rows. A slice needs `ts`, `dur`, `name`, and a `utid` or a `track_name`; a reading "
        .. "needs `ts`, `name` and `value`. Tracks, `depth`, `parent_id` and `self_dur` are worked "
        .. "out, and further columns become args. `--with` does this from the command line.",
      example = 'trace:with { counter = { { ts = trace.start_ts, name = "n", value = 1 } } }',
    },
  },
}
