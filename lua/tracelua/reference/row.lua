-- A row. See init.lua for the shape.

return {
  name = "row",
  class = "tracelua.Row",
  doc = "One row of a table. Its cells are its fields, as in `row.dur` or `row.process_name`, and "
    .. "`pairs(row)` visits the stored cells that are not nil. Reading a column that does not "
    .. "exist is an error.",
  entries = {},
}
