-- Checking what a metric says of itself. It comes out of the sandbox, so nothing in it is trusted.

local names = require "tracelua.base.names"
local params = require "tracelua.script.params"
local recipes = require "tracelua.record.recipes"

local declaration = { API = 1 }

local function wrong(...) error(string.format(...), 0) end

local function is_list_of_strings(value)
  if type(value) ~= "table" then return false end
  for key, item in pairs(value) do
    if math.type(key) ~= "integer" or key < 1 or key > #value then return false end
    if type(item) ~= "string" then return false end
  end
  return true
end

local function of_type(name, wanted)
  return { wanted, function(value) return type(value) == name end }
end

local function matching(pattern, wanted)
  return { wanted, function(value) return type(value) == "string" and value:find(pattern) end }
end

local TEXT, TABLE = of_type("string", "a string"), of_type("table", "a table")
local NUMBER, NAMES = of_type("number", "a number"), { "a list of names", is_list_of_strings }
local BETTER = { '"lower" or "higher"', function(to) return to == "lower" or to == "higher" end }

local METRIC = {
  name = matching("^[%w_][%w_-]*$", "a name of letters, digits, _ and -"),
  version = matching("^%d+%.%d+%.%d+", 'a version such as "1.0.0"'),
  api = { "a whole number", math.tointeger },
  summary = TEXT,
  description = TEXT,
  needs = TABLE,
  uses = NAMES,
  recipes = TABLE,
  params = TABLE,
  outputs = TABLE,
  order = NAMES,
  run = { "a function", function(value) return value == true end },
}
local PARAM = {
  default = { "a string, number or boolean", function(value) return type(value) ~= "table" end },
  type = { names.join(names.of(params.types), "or"), function(name) return params.types[name] end },
  required = of_type("boolean", "true or false"),
  choices = NAMES,
  min = NUMBER,
  max = NUMBER,
  help = TEXT,
}
local COLUMN = { unit = TEXT, better = BETTER, help = TEXT }
local OUTPUT = {
  unit = TEXT, better = BETTER, help = TEXT, key = NAMES, columns = TABLE,
  display_only = PARAM.required,
}

local function is_valid(value, fields)
  for name, item in pairs(value) do
    if not (fields[name] and fields[name][2](item)) then return false end
  end
  return true
end

local function check_fields(value, fields, path)
  if type(value) ~= "table" then wrong("%s must be a table", path) end
  if #value > 0 then wrong("%s must have named fields, not a list", path) end
  if is_valid(value, fields) then return end
  for _, name in ipairs(names.of(value)) do -- in order, so that the same fault is always the first
    local field = fields[name]
    if not field then wrong("%s has %s", path, names.unknown("field", name, names.of(fields))) end
    if not field[2](value[name]) then wrong("%s.%s must be %s", path, name, field[1]) end
  end
end

local function check_each(map, fields, path, finish)
  for key in pairs(map) do
    if type(key) ~= "string" then wrong("%s must be keyed by name", path) end
  end
  for _, name in ipairs(names.of(map)) do
    local inner = path .. "." .. name
    check_fields(map[name], fields, inner)
    if finish then finish(map[name], inner) end
  end
  return map
end

local function finish_param(param, path)
  if not param.type and param.default == nil then param.type = "string" end
  if not param.type and type(param.default) == "number" then
    param.type = math.type(param.default) == "integer" and "integer" or "number"
  end
  param.type = param.type or type(param.default)
  if not params.types[param.type] then wrong("%s.default must be %s", path, PARAM.default[1]) end
  if (param.min or param.max) and (param.type == "string" or param.type == "boolean") then
    wrong("%s is a %s, so it has no min or max", path, param.type)
  end
  if param.default == nil then return end
  local _, problem = params.convert(param.type, param.default, param)
  if problem then wrong("%s.default %s", path, problem) end
end

-- An entry of a list of outputs or columns, as its names and its fields.
local function split_entry(entry, path)
  if type(entry) == "string" then return { entry }, {} end
  local keys, fields = {}, {}
  for key, value in pairs(type(entry) == "table" and entry or {}) do
    if math.type(key) == "integer" then keys[key] = value else fields[key] = value end
  end
  if not keys[1] or not is_list_of_strings(keys) then
    wrong('%s must be a name, or start with one: { "name", unit = "ns" }', path)
  end
  return keys, fields
end

-- Outputs and columns are given by name, or as a list. Gives them by name, each a table of its own,
-- and the names that a list put in order.
local function by_name(given, path)
  if type(given) ~= "table" then wrong("%s must be a table", path) end
  local map, order, count = {}, {}, 0
  for _ in pairs(given) do
    count = count + 1
  end
  if #given == 0 then return given, order end
  if #given < count then wrong("%s must be either a list or keyed by name, not both", path) end
  for i = 1, #given do
    local entry_path = ("%s[%d]"):format(path, i)
    local keys, fields = split_entry(given[i], entry_path)
    for k, name in ipairs(keys) do
      if map[name] then wrong("%s names '%s' twice", path, name) end
      map[name] = k == 1 and fields or select(2, split_entry(given[i], entry_path))
      table.insert(order, name)
    end
  end
  return map, order
end

-- Sets `outputs`, and adds to `order` the names that lists put in order: the outputs, and then the
-- keys of nested objects. A table's columns have an order of their own.
local function check_outputs(declared)
  local outputs, listed = by_name(declared.outputs or {}, "metric.outputs")
  declared.outputs = check_each(outputs, OUTPUT, "metric.outputs", function(output, path)
    if not output.columns then
      output.columns = {}
      return
    end
    local columns, nested = by_name(output.columns, path .. ".columns")
    output.columns = check_each(columns, COLUMN, path .. ".columns")
    if not output.key then table.move(nested, 1, #nested, #listed + 1, listed) end
  end)
  local order, seen = declared.order or {}, {}
  for _, name in ipairs(order) do
    seen[name] = true
  end
  for _, name in ipairs(listed) do
    if not seen[name] then table.insert(order, name) end
    seen[name] = true
  end
  declared.order = order
end

local function alternatives(need)
  if type(need) == "string" then return { need } end
  if type(need) == "table" and is_list_of_strings(need.any) and need.any[1] then return need.any end
  wrong('each of metric.needs must be a name, or { any = { "this", "that" } }')
end

-- Each need becomes a list of names, of which one is enough.
local function check_needs(needs)
  local list = {}
  for _, name in ipairs(names.of(needs)) do
    if name ~= "any" then wrong("metric.needs has %s", names.unknown("field", name, { "any" })) end
  end
  for i, need in ipairs(needs) do
    list[i] = alternatives(need)
  end
  if needs.any then list[#list + 1] = alternatives { any = needs.any } end
  return list
end

local function check(declared)
  if type(declared.api) == "number" and declared.api > declaration.API then
    wrong("this metric needs api %s, and this traceLua has api %d: upgrade traceLua",
      declared.api, declaration.API)
  end
  check_fields(declared, METRIC, "metric")
  for _, name in ipairs { "name", "run" } do
    if not declared[name] then wrong("metric.%s must be %s", name, METRIC[name][1]) end
  end
  declared.run = nil
  declared.needs = check_needs(declared.needs or {})
  declared.params = check_each(declared.params or {}, PARAM, "metric.params", finish_param)
  declared.uses = declared.uses or {}
  declared.recipes = declared.recipes and require("tracelua.record.own").check(declared.recipes)
  check_outputs(declared)
  return declared
end

--- Takes the fields of `metric {...}`, with `run = true` for its function. Returns them with
--- needs, uses, params, outputs and order all present and each parameter typed; or nil and why not.
function declaration.check(declared)
  local valid, outcome = pcall(check, declared)
  if valid then return outcome end
  return nil, outcome
end

--- Whether a value is needs as `check` leaves them: a list of lists of names.
function declaration.is_needs(value)
  if type(value) ~= "table" then return false end
  for _, need in pairs(value) do
    if not is_list_of_strings(need) then return false end
  end
  return true
end

-- A topic, such as "psi", shares its table with others. It shows by its events or its tracks.
local function has_topic(trace, recipe)
  if not (recipe and recipe.is_topic) then return false end
  if trace:has(recipe.name) then return true end
  for _, event in ipairs(recipe.events) do
    if trace:has(event:match("/(.*)")) then return true end
  end
  if recipe.also and trace:has(recipe.also) then return true end
  for column, globs in pairs(recipe.tracks) do
    if #trace.track:where(column, "glob", globs) > 0 then return true end
  end
  for _, category in ipairs(recipe.events[1] and {} or recipe.atrace) do
    if not recipe.within and trace:has("atrace_" .. category) then return true end
  end
  return false
end

--- The needs that the trace does not meet, each a list of alternatives.
function declaration.unmet(declared, trace)
  local unmet = {}
  for _, need in ipairs(declared.needs) do
    local met = false
    for _, name in ipairs(need) do
      met = met or trace:has(name) or has_topic(trace, recipes.declared(name, declared))
    end
    if not met then unmet[#unmet + 1] = need end
  end
  return unmet
end

--- Needs in words: "sched or cpu_times, and memory".
function declaration.say_needs(needs)
  local parts = {}
  for i, need in ipairs(needs) do
    local last = recipes.declared(need[#need])
    parts[i] = table.concat(need, " or ") .. (last and last.within and " data" or "")
  end
  return table.concat(parts, ", and ")
end

return declaration
