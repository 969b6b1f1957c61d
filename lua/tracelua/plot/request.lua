-- Checking the arguments of a plot, and choosing the columns that were not named. This runs inside
-- a box, so that a mistake is reported at the script's line.

local core = require "tracelua.core"
local names = require "tracelua.base.names"

local Request = {}
Request.__index = Request

local NUMERIC = { integer = true, float = true, number = true, ["nil"] = true }
local NOT_MEASURES = { id = true, ts = true, address = true }
local IDS = { cpu = true, pid = true, tid = true, upid = true, utid = true, ts = true }

function Request:refuse(...) error(("plot.%s: %s"):format(self.kind, string.format(...)), 0) end

function Request:as_table(value, what)
  if type(value) == "table" and (type(value[1]) == "table" or not next(value)) then
    return core.table(value)
  end
  if core.type(value) == "table" then return value end
  self:refuse("%s must be a table of rows, not a %s", what, core.type(value) or type(value))
end

function Request:column_of(data, name, option)
  if type(name) ~= "string" then self:refuse("%s must be a column's name", option) end
  if data:has(name) then return data:col(name) end
  local known = data:columns()
  for _, looked_up in ipairs(core.looked_up) do
    if data:has(looked_up) then known[#known + 1] = looked_up end
  end
  self:refuse("%s", names.unknown("column", name, known))
end

function Request:require_numbers(...)
  for _, name in ipairs { ... } do
    local holds = self:column_of(self.data, name, "each"):type()
    if not NUMERIC[holds] then self:refuse("'%s' must hold numbers, not %ss", name, holds) end
  end
end

function Request:require_times(data, ...)
  for _, name in ipairs { ... } do
    local holds = self:column_of(data, name, "each"):type()
    if holds ~= "integer" and holds ~= "nil" then
      self:refuse("'%s' must hold integers, not %ss", name, holds)
    end
  end
end

-- The types of options. Each takes the request, a value and the option's name, and returns the
-- value as the plot keeps it.
local types = {}

local function plain(wanted, accepts)
  return function(self, value, option)
    if not accepts(value) then self:refuse("%s must be %s", option, wanted) end
    return value
  end
end

types.string = plain("a string", function(value) return type(value) == "string" end)
types.boolean = plain("true or false", function(value) return type(value) == "boolean" end)
types.number = plain("a number", function(value)
  return type(value) == "number" and math.abs(value) < math.huge
end)
types.count = plain("a whole number, or 0 for all", function(value)
  return math.type(value) == "integer" and value >= 0
end)

function types.column(self, name, option)
  return self:column_of(self.data, name, option) and name
end

function types.numbers(self, name, option)
  self:require_numbers(types.column(self, name, option))
  return name
end

function types.text(self, name, option)
  local holds = self:column_of(self.data, name, option):type()
  if holds ~= "string" and holds ~= "nil" then
    self:refuse("'%s' must hold strings, not %ss", name, holds)
  end
  return name
end

local function list_of(check)
  return function(self, value, option)
    local list = {}
    for i, name in ipairs(type(value) == "table" and value or { value }) do
      list[i] = check(self, name, option)
    end
    return list
  end
end

types.columns, types["list of numbers"] = list_of(types.column), list_of(types.numbers)

function types.times(self, value, option)
  local marks = self:as_table(value, option)
  if marks:columns()[1] then self:require_times(marks, "ts") end
  return marks
end

--- `accepted` gives the type of each option besides `title` and, where there are values, `unit`.
function Request.new(kind, data, options, accepted)
  local self = setmetatable({ kind = kind, options = {} }, Request)
  self.types = { title = "string", unit = kind ~= "timeline" and "string" or nil }
  for name, type_name in pairs(accepted) do
    self.types[name] = type_name
  end
  self.data = self:as_table(data, "its data")
  if options ~= nil and (type(options) ~= "table" or options[1] ~= nil) then
    self:refuse('options go in braces with their names, as in { title = "..." }')
  end
  for _, name in ipairs(names.of(options or {})) do
    if not self.types[name] then
      self:refuse("%s", names.unknown("option", name, names.of(self.types)))
    end
    self:default(name, options[name])
  end
  return self
end

--- Sets an option that has no value yet. A table made from no rows has no columns to check it by.
function Request:default(option, value)
  if self.options[option] ~= nil or value == nil then return end
  if self:is_void() and option ~= "title" then return end
  self.options[option] = types[self.types[option]](self, value, option)
end

function Request:is_void() return #self.data == 0 and not self.data:columns()[1] end

--- The first of these columns that the table has.
function Request:named(...)
  for _, name in ipairs { ... } do
    if self.data:has(name) then return name end
  end
end

-- The first column that passes, and that no option names already.
function Request:first(accepts)
  local taken = {}
  for option, value in pairs(self.options) do
    for _, name in ipairs(type(value) == "table" and value or { value }) do
      taken[name] = taken[name] or option ~= "title" and option ~= "unit"
    end
  end
  for _, name in ipairs(self.data:columns()) do
    local column = self.data:col(name)
    local is_id = IDS[name] or NOT_MEASURES[column:unit()]
    if not taken[name] and accepts(column:type(), is_id) then return name end
  end
end

function Request:first_text() return self:first(function(holds) return holds == "string" end) end

function Request:first_id()
  return self:first(function(holds, is_id) return NUMERIC[holds] and is_id end)
end

function Request:first_measure()
  return self:first(function(holds, is_id) return NUMERIC[holds] and not is_id end)
end

--- Columns that share an axis must not differ in unit.
function Request:check_one_unit(list)
  for _, name in ipairs(list) do
    if self.data:col(name):unit() ~= self.data:col(list[1]):unit() then
      self:refuse("'%s' and '%s' differ in unit; plot them apart, or give unit", list[1], name)
    end
  end
end

function Request:check_marks()
  local marks, label = self.options.marks, self.options.mark_label
  if label and not marks then self:refuse("mark_label needs marks") end
  if label and marks:columns()[1] then self:column_of(marks, label, "mark_label") end
end

--- The plot, once the options with these names are known to have values.
function Request:finish(...)
  for _, option in ipairs(self:is_void() and {} or { ... }) do
    local value = self.options[option]
    if value == nil or type(value) == "table" and not value[1] then
      self:refuse('no column suits %s; name one with { %s = "COLUMN" }', option, option)
    end
  end
  return { _plot = self.kind, data = self.data, options = self.options }
end

return Request
