-- traceLua list: the metrics that exist.

local analysis = require "tracelua.analysis"
local batch = require "tracelua.base.batch"
local console = require "tracelua.base.console"
local fail = require "tracelua.base.fail"
local runner = require "tracelua.run.runner"
local scripts = require "tracelua.run.scripts"
local session = require "tracelua.analysis.session"
local system = require "tracelua.system"

local command = {
  summary = "List the metrics.",
  usage = { "[OPTIONS]" },
  options = { "format", "output", "timeout", "max-memory" },
}

-- A pack's metric is asked in a process of its own, since one that will not stop ends its process.
local function entries(settings)
  local list, shared = {}, {}
  for _, name in ipairs(scripts.names()) do
    if name:find("/") then
      shared[#shared + 1] = name
    else
      list[#list + 1] = runner.entry(name, nil, settings)
    end
  end
  local function ask(name) return runner.entry(name, nil, settings) end
  batch.map(shared, system.cores(), ask, function(name, entry, failure)
    list[#list + 1] = entry or { name = name, error = failure.message }
  end, "metrics")
  local broken = scripts.broken()
  return table.move(broken, 1, #broken, #list + 1, list)
end

function command.main(options, words)
  if words[1] then fail.usage("list takes no arguments; try traceLua describe %s", words[1]) end
  local rows = {}
  for _, entry in ipairs(entries(analysis.settings(options))) do
    if entry.error then
      console.warn(("%s is broken: %s"):format(entry.name, entry.error))
    else
      rows[#rows + 1] = { name = entry.name, version = entry.version, summary = entry.summary }
    end
  end
  return session.show(options, "list", rows, { order = { "name", "version", "summary" } })
end

return command
