-- What `config` and `record` share: reading what to record, and telling what cannot be.

local analysis = require "tracelua.analysis"
local console = require "tracelua.base.console"
local fail = require "tracelua.base.fail"

local recording = {
  APP = {
    name = "app", value = "NAME",
    help = "record the markers of this Android app alone; a heap profile needs one",
  },
  ALSO = {
    name = "also", value = "NAME", many = true,
    help = "also record this table, topic or kernel event; may repeat",
  },
}

--- The declarations of the metrics that the words name. Each name of --also counts as a metric that
--- needs it. They come first, so that one can choose among a metric's tracers.
function recording.metrics(options, words)
  if not (words[1] or options.also) then fail.usage("name a metric; traceLua list shows them") end
  if options.app and not options.app:find("^[%w_.:/@*-]+$") then
    fail.usage("--app takes the name of a package or a process, not '%s'", options.app)
  end
  local metrics = {}
  for _, name in ipairs(options.also or {}) do
    table.insert(metrics, { name = "--also " .. name, needs = { { name } } })
  end
  for _, name in ipairs(words) do
    table.insert(metrics, analysis.declaration(name, options))
  end
  return metrics
end

--- Warns of each metric that a plan cannot feed. Raises if that is all of them.
function recording.check(plan, recorder)
  local lines = {}
  for i, unmet in ipairs(plan.unmet) do
    lines[i] = ("%s cannot record for %s: %s"):format(recorder, unmet.name, unmet.reason)
  end
  if not plan.answered[1] then fail.with(fail.INCONCLUSIVE, "%s", table.concat(lines, "\n")) end
  for _, line in ipairs(lines) do
    console.warn(line)
  end
end

return recording
