-- A metric's declaration as a result to show, for `traceLua describe` and help().

local declaration = require "tracelua.script.declaration"
local shape = require "tracelua.base.shape"

local ORDER = {
  "name", "version", "summary", "description", "needs", "uses", "params", "outputs",
  "type", "default", "unit", "better", "key", "help",
}

local function param_rows(declared)
  local rows = {}
  for i, name in ipairs(shape.keys(declared.params)) do
    local param = declared.params[name]
    local type_name = param.choices and table.concat(param.choices, "|") or param.type
    if param.required then type_name = type_name .. ", required" end
    rows[i] = { name = name, type = type_name, default = param.default, help = param.help }
  end
  return rows
end

local function output_rows(declared)
  local rows = {}
  local function add(name, output)
    local key = output.key and table.concat(output.key, ", ")
    rows[#rows + 1] =
      { name = name, unit = output.unit, better = output.better, key = key, help = output.help }
  end
  for _, name in ipairs(shape.keys(declared.outputs, declared.order)) do
    local output = declared.outputs[name]
    add(name, output)
    for _, column in ipairs(shape.keys(output.columns, declared.order)) do
      add(name .. "." .. column, output.columns[column])
    end
  end
  return rows
end

--- What to show of a declaration, and the declaration to show that by.
local function describe(declared)
  local description = {
    name = declared.name,
    version = declared.version,
    summary = declared.summary,
    description = declared.description,
    needs = declared.needs[1] and declaration.say_needs(declared.needs),
    uses = declared.uses[1] and table.concat(declared.uses, ", "),
    params = param_rows(declared),
    outputs = output_rows(declared),
  }
  return description, { order = ORDER }
end

return describe
