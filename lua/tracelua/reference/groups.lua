-- What `group_by` returns. See init.lua for the shape.

return {
  name = "groups",
  class = "tracelua.Groups",
  doc = "The result of `group_by`. Call `agg` on it to get a table.",
  entries = {
    {
      name = "agg", params = { { "...", "string|tracelua.Expr" } },
      returns = "tracelua.Table",
      doc = "Returns a row for each group, in order of first appearance. A row has the group's "
        .. "keys and then the aggregates, which are written as for a table's `agg`. An aggregate "
        .. "may not have the same name as a key.",
      example = 'trace.sched:group_by("cpu"):agg("switches = count()", "longest = max(dur)")',
    },
  },
}
