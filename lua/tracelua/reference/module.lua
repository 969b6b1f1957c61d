-- The functions and fields of `tracelua`. See init.lua for the shape.

return {
  name = "tracelua",
  doc = 'Scripts see this module as a global. Stock Lua 5.4 gets it with `require "tracelua"`, '
    .. "without `metrics`, `findings`, `warn`, `missing` and `inconclusive`.",
  entries = {
    {
      name = "load",
      params = { { "path", "string" } },
      options = {
        { "strict", "boolean", "Refuse a damaged trace instead of salvaging it" },
        { "recorded", "string[]", "Tables and events that were recorded, as with `--recorded`" },
        { "machine", "integer", "The machine to read, as with `--machine`" },
        { "symfs", "string", "The folder under which to look for ELF files" },
        { "kallsyms", "string", "A copy of the recorded kernel's `/proc/kallsyms`" },
        { "wanted", "string[]", "Large tables to build while loading, which saves a second pass" },
        { "events", "string[]", "Kernel events to collect while loading, for `trace:events`" },
        { "horizon", "integer", "Windows will end within so many ns of the start; saves memory" },
        { "threads", "integer", "How many threads share the work; by default one on each core" },
        { "one_thread", "boolean", "The same as `threads = 1`. Neither changes the result" },
        { "progress", "fun(share: number)", "Called periodically with the fraction that is done" },
      },
      returns = "tracelua.Trace",
      doc = "Loads a trace of any supported format, or raises an error that names the cause. "
        .. "The sandbox does not offer it.",
      example = 'tracelua.load("examples/trace.pb").dur',
    },
    {
      name = "table",
      params = { { "rows", "table[]" }, { "names?", "string[]" } },
      options = {
        { "units", "table<string, string>", "Units by column, as for `derive`" },
        {
          "trace", "tracelua.Trace",
          "The trace that supplies time bounds and thread names; by default the script's",
        },
      },
      returns = "tracelua.Table",
      doc = "Makes a table from a list of rows that are keyed by column. `names` chooses the "
        .. "columns and their order; without it they are all the keys, sorted. Each column takes "
        .. "its type from its values. Integers and floats may mix; other types may not.",
      example = 'tracelua.table({ { cpu = 0, kind = "little" }, { cpu = 1 } }, { "cpu", "kind" })',
    },
    {
      name = "trace",
      params = { { "tables", "table" } },
      returns = "tracelua.Trace",
      doc = "Makes a trace for a spec, from a list of rows under each table's name. A table that "
        .. "is given counts as recorded, even if empty. `dur` defaults to 0, flags to false, a "
        .. "slice's `kind` to `marker`, and a "
        .. "row's own id to its position from 0. Slices and counters without a `track_id` get a "
        .. "track for each name and scope, slices are nested by their times, and both may have "
        .. "`args`. It also takes `events` (rows by event name), `metadata`, `perf_stats`, and "
        .. "`start_ts`, `end_ts` and `cpu_count`, which otherwise follow from the rows.",
      example = "tracelua.trace({ sched = { { ts = 10, dur = 5, cpu = 0, utid = 1 } } }).end_ts",
    },
    {
      name = "run",
      params = { { "name", "string" }, { "trace", "tracelua.Trace" }, { "params?", "table" } },
      returns = "any",
      doc = "Runs a metric on a trace or a window, and returns its result.",
      example = 'tracelua.run("cpu", trace, { top = 3 }).cpu_time',
    },
    {
      name = "metrics",
      in_scripts = true,
      params = { { "trace?", "tracelua.Trace" } },
      returns = "table[]",
      doc = "Lists every metric, with its `name`, `version`, `summary` and `needs` in words. Given "
        .. "a trace, each also says whether it is `available` there, and if not, what is "
        .. "`missing`. A broken one has only `name` and `error`.",
      example = "tracelua.metrics(trace)",
    },
    {
      name = "findings",
      in_scripts = true,
      params = { { "name", "string|string[]" }, { "trace", "tracelua.Trace" } },
      options = {
        { "details", "boolean", "Gives each finding as `{ text, weight }`, with the `ts`, `dur`, "
          .. "`utid` and `tid` that it is about, as far as it has them" },
      },
      returns = "(string|table)[]?",
      doc = "Runs a metric with its default parameters, and gives the sentences of its `findings`, "
        .. "or nil and why it has no result. A metric named `PACK/NAME` runs in a process of its "
        .. "own, within its share of the time limit, so one that loops or fills its memory does "
        .. "not stop the caller. For a list of names it gives two tables by name, the findings and "
        .. "the reasons, and on a large trace it runs the built-in metrics side by side.",
      example = 'tracelua.findings("cpu", trace)',
    },
    {
      name = "warn",
      in_scripts = true,
      params = { { "text", "string" }, { "...", "any" } },
      returns = "nil",
      doc = "Adds a sentence to the warnings that go with the result. Further arguments are as "
        .. "for `string.format`.",
      example = 'tracelua.warn("%d slices have no end", #trace.slice:where { open = true })',
    },
    {
      name = "missing",
      in_scripts = true,
      params = { { "...", "string" } },
      returns = "nil",
      doc = "Ends the run with exit status 5 because data was not recorded. Pass the tables or "
        .. "events of which any one would have been enough. The user is shown the config lines "
        .. "that record them.",
      example = 'trace:has("sched") or tracelua.missing("sched")',
    },
    {
      name = "inconclusive",
      in_scripts = true,
      params = { { "text", "string" }, { "...", "any" } },
      returns = "nil",
      doc = "Ends the run with exit status 5, when the data is there but holds no answer. Further "
        .. "arguments are as for `string.format`.",
      example = 'trace.kill[1] or tracelua.inconclusive("nothing was killed")',
    },
    {
      name = "duration",
      params = { { "text", "string|integer" } },
      returns = "integer",
      doc = "Converts a number followed by `ns`, `us`, `ms`, `s`, `m` or `h` to exact nanoseconds. "
        .. "An integer is returned unchanged.",
      example = 'tracelua.duration("16.6ms")',
    },
    {
      name = "expr",
      params = { { "text", "string" }, { "...", "any" } },
      returns = "tracelua.Expr",
      doc = "An expression with values for its `$1`, `$2` and so on, which stands for a whole "
        .. "argument of `where`, `derive`, `select`, `sort`, `top`, `group_by` or `agg`. An "
        .. "expression without values is just a string. Expressions have columns (in backquotes, "
        .. "any name), numbers, strings, `true`, `false`, `nil`, durations such as `16ms` and "
        .. "sizes such as `4MiB`; Lua's operators, with `glob`, `not glob`, `in (a, b)` and "
        .. "`not in`; and the functions `iif(c, a, b)`, `case(c1, v1, ..., otherwise)`, "
        .. "`coalesce`, `least`, `greatest`, `abs`, `floor`, `ceil`, `round`, `match`, `gsub`, "
        .. "`sub`, `len`, `lower`, `upper`, `tonumber` and `tostring`. A bound value is never "
        .. "parsed, and after `in` may be a list or a column. `tracelua.null` binds nil.",
      example = 'trace.sched:derive("long", tracelua.expr("dur > $1 and cpu in $2", 5000, {0, 1}))',
    },
    {
      name = "format",
      params = { { "value", "any" }, { "unit?", "string" }, { "origin?", "integer" } },
      returns = "string",
      doc = "A value as the terminal shows it in that unit, such as `1.24 s` or `310 MiB`, for use "
        .. "in a sentence. A `ts` counts from `origin`.",
      example = 'tracelua.format(trace.dur, "ns")',
    },
    {
      name = "nearest",
      params = { { "name", "string" }, { "names", "string[]|tracelua.Column" } },
      returns = "string?",
      doc = "The one of `names` that a misspelt name or glob probably means; nil if none is close.",
      example = 'tracelua.nearest("renderthread", trace.thread:col("name"))',
    },
    {
      name = "null",
      type = "userdata",
      doc = "Stands for a nil cell in `where`, since a Lua table cannot hold nil.",
      example = "trace.thread:where { upid = tracelua.null }",
    },
    {
      name = "type",
      params = { { "value", "any" } },
      returns = "string?",
      doc = "The kind of a traceLua value: `trace`, `table`, `groups`, `column`, `row`, `expr` or "
        .. "`null`. It is nil for any other value.",
      example = "tracelua.type(trace.sched)",
    },
    {
      name = "version",
      type = "string",
      doc = "traceLua's version.",
      example = "tracelua.version",
    },
  },
}
