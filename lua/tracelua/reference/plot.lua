-- The functions of `plot`. See init.lua for the shape.

local DATA = { "data", "tracelua.Table|table[]" }
local TITLE = { "title", "string", "A title to show above the plot" }
local UNIT = { "unit", "string", "The unit of the values, in place of their column's" }
local MARKS = { "marks", "tracelua.Table|table[]", "Rows with `ts`, each drawn as a mark" }
local MARK_LABEL = { "mark_label", "string", "The column of `marks` that names each" }

return {
  name = "plot",
  doc = "Pictures for a script to return, alone or within its result. A terminal draws them in "
    .. "Unicode and HTML as SVG; JSON and CSV give their rows. Options name columns. Several "
    .. "options default to the first measure, which is the first numeric column that is not an id "
    .. "or a timestamp.",
  entries = {
    {
      name = "bar",
      params = { DATA },
      options = {
        { "label", "string", "Names each bar; by default the first column of strings, or of ids" },
        { "value", "string", "The length of each bar; by default the first measure" },
        {
          "top", "integer",
          "How many bars to show, keeping the largest. The default is 40, and 0 shows all",
        },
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
        {
          "top", "integer",
          "How many keys to show, keeping the highest lines. The default is 10, and 0 shows all",
        },
        {
          "step", "boolean",
          "Draws steps, holding each value until the next. This is the default if x is a time and "
            .. "y is not `dur`",
        },
        { "min", "number", "The bottom of the y axis, which otherwise includes 0" },
        { "max", "number", "The top of the y axis" },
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
        { "value", "string", "The column to count, unless the table already holds bins" },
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
        {
          "stack", "string",
          "The column of stacks, written root first as `a;b;c`. The default is `stack`, or else "
            .. "the first column of strings",
        },
        { "value", "string", "Each row's weight; by default the first measure, or else 1" },
        {
          "base", "string",
          "Each row's weight before a change. A frame is then as wide as both weights together, "
            .. "and is red if it grew and blue if it shrank",
        },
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
        {
          "top", "integer",
          "How many lanes to show, keeping the busiest. The default is 24, or all if the lanes are "
            .. "CPUs",
        },
        MARKS, MARK_LABEL, TITLE,
      },
      returns = "table",
      doc = "Rows with `ts` and `dur`, in a lane for each CPU, thread or track. Lost data is "
        .. "shaded. The idle thread is left out, and on a CPU's lane so are `lossy` rows.",
      example = "plot.timeline(trace.sched, { marks = trace.kill })",
    },
  },
}
