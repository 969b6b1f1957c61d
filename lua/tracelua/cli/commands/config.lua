-- traceLua config: a Perfetto config for metrics.

local analysis = require "tracelua.analysis"
local config = require "tracelua.record.config"
local fail = require "tracelua.base.fail"
local output = require "tracelua.base.output"

local command = {
  summary = "Print a Perfetto config that records what metrics need.",
  usage = { "[OPTIONS] METRIC..." },
  options = { "output", "trust", "timeout", "max-memory" },
  examples = { { "traceLua config cpu oom -o config.txtpb", "for perfetto --txt -c" } },
}

function command.main(options, words)
  if not words[1] then fail.usage("name a metric; traceLua list shows them") end
  local needs = {}
  for _, name in ipairs(words) do
    local declared = analysis.declaration(name, options)
    table.move(declared.needs, 1, #declared.needs, #needs + 1, needs)
    needs[#needs + 1] = declared.uses
  end
  local out <close> = output.open(options.output)
  out:write(config.whole(config.names_in(needs)))
  out:commit()
end

return command
