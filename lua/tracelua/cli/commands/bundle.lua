-- traceLua bundle: what tracelua-fleet sends to its workers.

local analysis = require "tracelua.analysis"
local bundle = require "tracelua.fleet.bundle"
local fail = require "tracelua.base.fail"
local output = require "tracelua.base.output"
local scripts = require "tracelua.run.scripts"

local command = {
  summary = "Write a script and the packs that it can use as one file, for another machine.",
  usage = { "[OPTIONS] SCRIPT   options of a run are only checked; give them there too" },
  options = {
    "output", "param", "from", "to", "during", "with", "strict", "recorded", "machine", "symfs",
    "kallsyms", "trust", "timeout", "max-memory",
  },
  examples = {
    { "traceLua bundle cpu -o cpu.json", "then: traceLua --bundle cpu.json trace.pb" },
  },
}

function command.main(options, words)
  if #words ~= 1 then fail.usage("name one metric or script") end
  local script = scripts.find(words[1])
  local compiled, problem = load(script.source, script.chunk, "t")
  if not compiled then fail.with(fail.SCRIPT, "%s", problem) end
  local plan = analysis.plan(script, options)
  if plan.error then fail.with(fail.SCRIPT, "%s", plan.error) end
  local out <close> = output.open(options.output)
  out:write(bundle.encode(plan))
  out:commit()
end

return command
