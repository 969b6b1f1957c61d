-- traceLua list: the metrics that exist.

local analysis = require "tracelua.analysis"
local console = require "tracelua.console"
local fail = require "tracelua.fail"
local runner = require "tracelua.runner"
local session = require "tracelua.session"

local command = {
  summary = "List the metrics.",
  usage = { "[OPTIONS]" },
  options = { "format", "output", "timeout", "max-memory" },
}

function command.main(options, words)
  if words[1] then fail.usage("list takes no arguments; try traceLua describe %s", words[1]) end
  local rows = {}
  for _, entry in ipairs(runner.catalogue(nil, analysis.settings(options))) do
    if entry.error then
      console.warn(("%s is broken: %s"):format(entry.name, entry.error))
    else
      rows[#rows + 1] = { name = entry.name, version = entry.version, summary = entry.summary }
    end
  end
  return session.show(options, "list", rows, { order = { "name", "version", "summary" } })
end

return command
