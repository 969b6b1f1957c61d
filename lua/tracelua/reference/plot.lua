-- The functions of `plot`. See init.lua for the shape.

local DATA = { "data", "tracelua.Table|table[]" }
local TITLE = { "title", "string", "Shown above it" }
local UNIT = { "unit", "string", "The unit of the values, in place of their column's" }
local MARKS = { "marks", "tracelua.Table|table[]", "Rows with `ts`, each drawn as a mark" }
local MARK_LABEL = { "mark_label", "string", "The column of `marks` that names each" }

return {
  name = "plot",
  doc = "Pictures for a script to return, alone or within its result. A terminal draws them in "
    .. "Unicode and HTML as SVG; JSON and CSV give their rows. Options name columns. Where one "
    .. "is left out, a measure is the first column of numbers that are not ids or times.",
  entries = {
    {
      name = "bar",
      params = { DATA },
      options = {
        { "label", "string", "Names each bar; by default the first column of strings, or of ids" },
        { "value", "string", "The length of each bar; by default the first measure" },
        { "top", "integer", "Of more rows than this, the greatest are shown; 40, or 0 for all" },
        { "max", "number", "The value of a full bar; by default the greatest, or 1 for ratios" },
        TITLE, UNIT,
      },
      returns = "table",
      doc = "A bar for each row, in the table's order.",
      example = 'plot.bar(trace.sched:group_by("cpu"):agg("switches = count()"))',
    },
    {
      name = "line",
      params = { DATA },
      options = {
        { "x", "string", "By default `bucket`, `ts`, or the first column of numbers" },
        { "y", "string|string[]", "By default `value`, or the first measure. Each gets a line" },
        { "by", "string|string[]", "A line for each key; by default `track_id`, if there is one" },
        { "top", "integer", "Of more keys than this, the highest are shown; 10, or 0 for all" },
        { "step", "boolean", "Hold values until the next; by default if x is time and y no `dur`" },
        { "min", "number", "The bottom of the y axis, which otherwise includes 0" },
        { "max", "number", "Its top" },
        MARKS, MARK_LABEL, TITLE, UNIT,
      },
      returns = "table",
      doc = "Values over time, or over any number. Lost data is shaded. Many points are thinned "
        .. "in a way that hides no spike or dip.",
      example = 'plot.line(trace.memory, { y = "rss", by = "upid", top = 3, marks = trace.kill })',
    },
    {
      name = "histogram",
      params = { { "data", "tracelua.Column|tracelua.Table|table[]" } },
      options = {
        { "value", "string", "In a table that is not one of bins, the column to count" },
        TITLE, UNIT,
      },
      returns = "table",
      doc = "How a column's values are spread, in powers of two. A table of `lo`, `hi` and "
        .. "`count` gives bins of your own.",
      example = 'plot.histogram(trace.sched:col("dur"), { title = "Time on a CPU" })',
    },
    {
      name = "flame",
      params = { DATA },
      options = {
        { "stack", "string", "Frames from the root, as `a;b;c`; `stack`, or the first of strings" },
        { "value", "string", "Each row's weight; by default the first measure, or else 1" },
        TITLE, UNIT,
      },
      returns = "table",
      doc = "A flame graph, with callers above what they call and the widest first.",
      example = 'plot.flame { { stack = "main;draw", n = 3 }, { stack = "main;wait", n = 1 } }',
    },
    {
      name = "timeline",
      params = { DATA },
      options = {
        { "lane", "string", "By default `track_id`, `cpu` or `utid`; for thread states, `utid`" },
        { "label", "string", "Colours the rows; by default `name`, `state` or `thread_name`" },
        { "top", "integer", "Of more lanes than this, the busiest are shown; 24, or all CPUs" },
        MARKS, MARK_LABEL, TITLE,
      },
      returns = "table",
      doc = "Rows with `ts` and `dur`, in a lane for each CPU, thread or track. Lost data is "
        .. "shaded. The idle thread is left out, and on a CPU's lane so are `lossy` rows.",
      example = "plot.timeline(trace.sched, { marks = trace.kill })",
    },
  },
}
