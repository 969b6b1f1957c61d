-- The methods of a column. See init.lua for the shape.

local COLUMN = "tracelua.Column"
local OPERAND = COLUMN .. "|number"

local function method(name, returns, doc)
  local example = ('trace.sched:col("dur"):%s()'):format(name)
  return { name = name, params = {}, returns = returns, doc = doc, example = example }
end

return {
  name = "column",
  class = COLUMN,
  doc = "The cells of one column. `#c` is the number of cells, and `c[i]` is cell `i`. `+`, `-`, "
    .. "`*`, `/`, `//` and `%` work as in Lua, cell by cell, with a column or a number on either "
    .. "side. The result is nil where an operand is nil or a divisor is zero. Integer overflow is "
    .. "an error. To compare cells, use `where`.",
  operators = {
    { "add", OPERAND, COLUMN }, { "sub", OPERAND, COLUMN }, { "mul", OPERAND, COLUMN },
    { "div", OPERAND, COLUMN }, { "idiv", OPERAND, COLUMN }, { "mod", OPERAND, COLUMN },
    { "unm", false, COLUMN }, { "len", false, "integer" },
  },
  entries = {
    method("sum", "number", "The sum of the cells that are not nil; 0 if there are none."),
    method("min", "any", "The smallest value, or nil if there is none."),
    method("max", "any", "The largest value, or nil if there is none."),
    method("mean", "number?", "The mean of the cells that are not nil, as a float. It is nil if "
      .. "there are none."),
    {
      name = "percentile", params = { { "p", "number" } }, returns = "number?",
      doc = "The `p`th percentile by nearest rank, for `p` from 0 to 100: the smallest value that "
        .. "`p` percent of the values do not exceed.",
      example = 'trace.sched:col("dur"):percentile(99)',
    },
    method("histogram", "tracelua.Table",
      "A table of bins, with the columns `lo`, `hi` and `count`. The edges are 0 and the powers of "
        .. "two, and each bin includes `lo` and excludes `hi`. Empty bins between others are "
        .. "included."),
    {
      name = "gsub",
      params = { { "pattern", "string" }, { "with", "string|table|function" } },
      returns = COLUMN,
      doc = "Applies Lua's `string.gsub` to every cell. It runs once for each distinct string.",
      example = 'trace.thread:derive("family", trace.thread:col("name"):gsub("%d+", "#"))',
    },
    {
      name = "coalesce",
      params = { { "other", COLUMN .. "|number|string|boolean" } },
      returns = COLUMN,
      doc = "Replaces each nil cell with `other`, or with the matching cell if `other` is a "
        .. "column.",
      example = 'trace.thread:col("process_name"):coalesce(trace.thread:col("name"))',
    },
    method("type", "string",
      "The column's type: `boolean`, `integer`, `float`, `string`, `number` (whole values are "
        .. "integers, and others floats), or `nil` for a column that was made without values."),
    method("unit", "string?", "Its unit, such as `ns`, `ts` or `bytes`, if it has one."),
  },
}
