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
  doc = "The cells of one column. `#c` counts them and `c[i]` is one. `+`, `-`, `*`, `/`, `//` and "
    .. "`%` work as in Lua, cell by cell, with a column or a number on either side. Nil gives nil, "
    .. "and so does division by zero; integer overflow is an error. To compare, use `where`.",
  operators = {
    { "add", OPERAND, COLUMN }, { "sub", OPERAND, COLUMN }, { "mul", OPERAND, COLUMN },
    { "div", OPERAND, COLUMN }, { "idiv", OPERAND, COLUMN }, { "mod", OPERAND, COLUMN },
    { "unm", false, COLUMN }, { "len", false, "integer" },
  },
  entries = {
    method("sum", "number", "The sum of the cells that are not nil; 0 if there are none."),
    method("min", "any", "The least cell, or nil."),
    method("max", "any", "The greatest cell, or nil."),
    method("mean", "number?", "The mean of the cells that are not nil, as a float; or nil."),
    {
      name = "percentile", params = { { "p", "number" } }, returns = "number?",
      doc = "The least cell that `p` percent of the cells do not exceed, for `p` from 0 to 100.",
      example = 'trace.sched:col("dur"):percentile(99)',
    },
    method("histogram", "tracelua.Table",
      "A table of `lo`, `hi` and `count`, with edges at 0 and the powers of two, where a bin holds "
        .. "the cells from `lo` until just before `hi`. Empty bins between others are included."),
    {
      name = "gsub",
      params = { { "pattern", "string" }, { "with", "string|table|function" } },
      returns = COLUMN,
      doc = "Lua's `string.gsub` on every cell. It runs once for each distinct string.",
      example = 'trace.thread:derive("family", trace.thread:col("name"):gsub("%d+", "#"))',
    },
    {
      name = "coalesce",
      params = { { "other", COLUMN .. "|number|string|boolean" } },
      returns = COLUMN,
      doc = "Its cells, with the other's cell, or that value, in place of each nil.",
      example = 'trace.thread:col("process_name"):coalesce(trace.thread:col("name"))',
    },
    method("type", "string",
      "`boolean`, `integer`, `float`, `string`, `number` (integers where whole, else floats), or "
        .. "`nil` for a column that was made without values."),
    method("unit", "string?", "Its unit, such as `ns`, `ts` or `bytes`, if it has one."),
  },
}
