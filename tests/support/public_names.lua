-- Every name that a user's program can rely on today, as a sorted list of "OWNER NAME".

local cli = require "tests.support.cli"
local commands = require "scripts.install.commands"
local core = require "tracelua.core"
local lfs = require "lfs"
local library = require "tracelua.reference.library"
local reference = require "tracelua.reference"
local tracelua = require "tracelua"

local PARAMS = { deadlines = { slice = "*", budget = "1us" }, critical_path = { thread = "*" } }

local found = {}

local function add(owner, name) found[owner .. " " .. name] = true end

local function add_keys(owner, value)
  for key in pairs(value) do add(owner, key) end
end

for _, section in ipairs(reference) do
  for _, entry in ipairs(section.entries) do
    add("api:" .. section.name, entry.name)
    for _, option in ipairs(entry.options or {}) do
      add(("option:%s.%s"):format(section.name, entry.name), option[1])
    end
  end
end

for _, module in ipairs(library.modules()) do
  for _, entry in ipairs(module.entries) do add("std:" .. module.name, entry.name) end
end

for _, known in ipairs(core.schema()) do
  for _, column in ipairs(known.columns) do add("table:" .. known.name, column.name) end
end

for _, command in ipairs(commands) do
  local owner = "command:" .. command.name
  for _, action in ipairs(command.module.actions or {}) do add(owner, action[1]) end
  for _, option in ipairs(command.options) do
    add(owner, "--" .. option.name)
    if option.short then add(owner, "-" .. option.short) end
  end
end

local traces = { tracelua.load(cli.TRACE), tracelua.load("examples/android.pb") }
for name in lfs.dir("tests/traces") do
  local path = "tests/traces/" .. name
  if lfs.attributes(path, "mode") == "file" then traces[#traces + 1] = tracelua.load(path) end
end
for _, trace in ipairs(traces) do
  add_keys("metadata", trace.metadata)
  add_keys("quality", trace.quality)
end

-- A metric declares its keys, but only a run shows all the columns of its tables.
for _, metric in ipairs(cli.json { "list" }.result) do
  local name = metric.name
  local declared = cli.json { "describe", name }.result
  for _, param in ipairs(declared.params) do add("params:" .. name, param.name) end
  for _, output in ipairs(declared.outputs) do add("result:" .. name, output.name) end
  for _, trace in ipairs(traces) do
    local ran, result = pcall(tracelua.run, name, trace, PARAMS[name])
    for key, value in pairs(ran and not result._plot and result or {}) do
      add("result:" .. name, key)
      for _, column in ipairs(tracelua.type(value) == "table" and value:columns() or {}) do
        add("result:" .. name, key .. "." .. column)
      end
    end
  end
end

local line = cli.json { "cpu", cli.TRACE }
add_keys("json", line)
add_keys("json:quality", line.quality)

local names = {}
for name in pairs(found) do names[#names + 1] = name end
table.sort(names)
return names
