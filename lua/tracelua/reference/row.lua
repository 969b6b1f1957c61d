-- A row. See init.lua for the shape.

return {
  name = "row",
  class = "tracelua.Row",
  doc = "One row of a table. Its cells are its fields, as in `row.dur` or `row.process_name`, and "
    .. "`pairs(row)` visits those that are stored and not nil. A wrong name is an error.",
  entries = {},
}
