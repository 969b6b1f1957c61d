-- What `group_by` returns. See init.lua for the shape.

return {
  name = "groups",
  class = "tracelua.Groups",
  doc = "A table's rows in groups, waiting for `agg`.",
  entries = {
    {
      name = "agg", params = { { "...", "string|tracelua.Expr" } },
      returns = "tracelua.Table",
      doc = "A row for each group, in the order first seen: its keys, then the aggregates, which "
        .. "are written as for a table's `agg`. None may take the name of a key.",
      example = 'trace.sched:group_by("cpu"):agg("switches = count()", "longest = max(dur)")',
    },
  },
}
