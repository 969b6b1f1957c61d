-- traceLua describe: what a metric declares.

local analysis = require "tracelua.analysis"
local describe = require "tracelua.script.describe"
local fail = require "tracelua.base.fail"
local session = require "tracelua.analysis.session"

local command = {
  summary = "Show a metric's needs, parameters and outputs.",
  usage = { "[OPTIONS] METRIC" },
  options = { "format", "output", "trust", "timeout", "max-memory" },
  examples = { { "traceLua describe cpu", "before you set its parameters with -p" } },
}

function command.main(options, words)
  if #words ~= 1 then fail.usage("name one metric; traceLua list shows them") end
  local declared = analysis.declaration(words[1], options)
  return session.show(options, "describe", describe(declared))
end

return command
