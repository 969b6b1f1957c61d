-- The numbers of many results, sorted into measures: one for each number of the result, and for
-- each number in each row of a table that declares a `key`.
--
-- A measure has `name`, `samples`, `unit` and `better`; `worst`, the run of its worst sample;
-- `output`, the key of the result that it lies under; and in a table `row`, the row's key.

local decode = require "tracelua.decode"
local encode = require "tracelua.encode"
local samples = require "tracelua.samples"
local shape = require "tracelua.base.shape"

local measures = {}

local NOT_AMOUNTS = { id = true, ts = true, address = true }
local NONE = {}

local add_sample, is_number = samples.add, math.type -- called for every number of every run

local function is_object(value)
  return type(value) == "table" and value[1] == nil and type(value._plot) ~= "string"
end

local function plain_rows(value)
  local grid, rows = shape.grid(value) or { rows = 0 }, {}
  for at = 1, grid.rows do
    rows[at] = {}
    for _, column in ipairs(grid) do
      rows[at][column.name] = column.cell(at)
    end
  end
  return rows
end

local function plain_numbers(value)
  if not is_object(value) then return type(value) == "number" and value or nil end
  local copy = {}
  for key, item in pairs(value) do
    copy[tostring(key)] = plain_numbers(item)
  end
  return copy
end

--- What matters here of a script's result, as the plain data that its saved line would give.
function measures.plain(result, declaration)
  local plain = plain_numbers(result)
  for name, output in pairs(type(plain) == "table" and declaration.outputs or NONE) do
    if output.key and not is_object(result[name]) then plain[name] = plain_rows(result[name]) end
  end
  return plain
end

local Set = {}
Set.__index = Set

--- An empty set of measures for a metric's results. It is a list, and has them `by_name` too.
function measures.new(declaration)
  local set = { declaration = declaration, by_name = {}, root = { members = {} } }
  set.cut_runs = {} -- by table, the runs in which it was cut
  return setmetatable(set, Set)
end

--- The `unit` and `better` of a result's key, or of a `field` below it. What a field does not
--- declare comes from its output, or else from the output of the same name.
function measures.rule(declaration, output_name, field)
  local output = declaration.outputs[output_name] or NONE
  if not field then return shape.unit(output_name, output), output.better end
  local own, namesake = (output.columns or NONE)[field] or NONE, declaration.outputs[field] or NONE
  return shape.unit(field, own) or output.unit or namesake.unit,
    own.better or output.better or namesake.better
end

local function is_identifier(field) return field:find("_[tp]?id$") or field:find("_ts$") end

-- A node stands for an object or a row. It finds its measures by key, so that no name is built
-- twice. False is kept for a number that is no amount.
local function new_measure(set, node, key)
  if type(key) ~= "string" then return false end
  local output, field = node.output or key, node.output and key
  local unit, better = measures.rule(set.declaration, output, field)
  local own = type(set.units[output]) == "table" and set.units[output][field]
  unit = type(own) == "string" and own or unit
  if NOT_AMOUNTS[unit] or not unit and is_identifier(key) then return false end
  local name = node.name and node.name .. "." .. key or key
  local measure = { name = name, output = output, row = node.row, unit = unit, better = better }
  measure.samples, measure.field = samples.new(), field
  set[#set + 1], set.by_name[name] = measure, measure
  return measure
end

-- Of equally bad runs the first by name is kept, so the order of the runs does not matter.
local function add_number(set, node, key, value, run)
  local measure = node.members[key]
  if measure == nil then
    measure = new_measure(set, node, key)
    node.members[key] = measure
  end
  if not measure or value - value ~= 0 then return end -- JSON has null for NaN and infinities
  add_sample(measure.samples, value)
  local extreme = measure.extreme
  if value == extreme then
    if run < measure.worst then measure.worst = run end
  elseif not extreme or (value < extreme) == (measure.better == "higher") then
    measure.extreme, measure.worst = value, run
  end
end

-- As a saved line spells it, so that a row has one name whichever way it came.
local function key_text(value)
  if type(value) == "string" then
    return utf8.len(value) and value or decode.json(encode.json(value))
  end
  return (value == nil or type(value) == "table") and "-" or encode.json(value)
end

local key_texts = setmetatable({}, {
  __index = function(known, value)
    local text = key_text(value)
    if value ~= nil and value == value and type(value) ~= "table" then known[value] = text end
    return text
  end,
})

local function row_key(row, columns)
  local text = key_texts[row[columns[1]]]
  for i = 2, #columns do
    text = text .. "," .. key_texts[row[columns[i]]]
  end
  return text
end

local function child(node, key)
  node.children = node.children or {}
  return node.children[key]
end

local function row_node(table_node, text, columns)
  local node = child(table_node, text)
  if node then return node end
  node = { name = ("%s[%s]"):format(table_node.name, text), output = table_node.name, row = text }
  node.members, table_node.children[text] = {}, node
  node.survived = 0 -- the runs that have this row although its table was cut
  for _, column in ipairs(columns) do
    node.members[column] = false
  end
  return node
end

-- Rows of one result that share a key are told apart by their order: worker, worker#2.
local function add_rows(set, node, rows, columns, run)
  local times = {}
  for _, row in ipairs(rows) do
    if type(row) == "table" then
      local text = row_key(row, columns)
      times[text] = (times[text] or 0) + 1
      local found = row_node(node, times[text] > 1 and text .. "#" .. times[text] or text, columns)
      if set.is_cut[node.name] then found.survived = found.survived + 1 end
      for key, value in pairs(row) do
        if found.members[key] ~= false and is_number(value) then
          add_number(set, found, key, value, run)
        end
      end
    end
  end
end

local function object_node(parent, key)
  local node = child(parent, key)
  if node then return node end
  node = { name = parent.name and parent.name .. "." .. key or key, output = parent.output or key }
  node.members, parent.children[key] = {}, node
  return node
end

local function add_object(set, node, object, run)
  for key, value in pairs(object) do
    local columns = node == set.root and (set.declaration.outputs[key] or NONE).key
    if math.type(value) then
      add_number(set, node, key, value, run)
    elseif is_object(value) then
      add_object(set, object_node(node, key), value, run)
    elseif columns and type(value) == "table" then
      add_rows(set, object_node(node, key), value, columns, run)
    end
  end
end

--- Adds a plain result, which `run` names; `units` are shape.own_units', and `cut` lists the
--- tables that `top` may have cut. A result that is one number is called `value`.
function Set:add(result, run, units, cut)
  self.units = type(units) == "table" and units or NONE
  self.is_cut = {}
  for _, name in ipairs(cut or NONE) do
    self.is_cut[name] = true
    self.cut_runs[name] = (self.cut_runs[name] or 0) + 1
  end
  if math.type(result) then result = { value = result } end
  if is_object(result) then add_object(self, self.root, result, run) end
end

--- The number of this set's runs in which a cut may have hidden a measure's row. The measure may
--- be another set's.
function Set:hidden_runs(measure)
  if not measure.row then return 0 end
  local table_node = child(self.root, measure.output)
  local node = table_node and child(table_node, measure.row)
  return (self.cut_runs[measure.output] or 0) - (node and node.survived or 0)
end

--- How many measures a cut may have hidden in some run.
function Set:count_cut()
  local count = 0
  for _, measure in ipairs(self) do
    if self:hidden_runs(measure) > 0 then count = count + 1 end
  end
  return count
end

--- The measures of two sets, matched by name, as a list of { base, head, known }. One of the first
--- two is nil if only one set has the measure, and `known` is the head's or else the base's.
function measures.matched(base, head)
  local matches = {}
  for _, measure in ipairs(head) do
    table.insert(matches, { base = base.by_name[measure.name], head = measure, known = measure })
  end
  for _, measure in ipairs(base) do
    if not head.by_name[measure.name] then
      table.insert(matches, { base = measure, known = measure })
    end
  end
  return matches
end

--- A function for table.sort that puts measures in the metric's order: its own numbers, then table
--- by table, where the rows that most runs have come first.
function measures.order(declaration)
  local ranks = {}
  for i, name in ipairs(declaration.order) do
    ranks[name] = i
  end
  local function rank(name) return ranks[name] or math.huge end
  return function(a, b)
    if (a.row == nil) ~= (b.row == nil) then return a.row == nil end
    if rank(a.output) ~= rank(b.output) then return rank(a.output) < rank(b.output) end
    if a.output ~= b.output then return a.output < b.output end
    if a.row and #a.samples ~= #b.samples then return #a.samples > #b.samples end
    if a.row ~= b.row then
      local x, y = tonumber(a.row) or math.huge, tonumber(b.row) or math.huge
      return x < y or x == y and a.row < b.row
    end
    if rank(a.field) ~= rank(b.field) then return rank(a.field) < rank(b.field) end
    return a.name < b.name
  end
end

return measures
