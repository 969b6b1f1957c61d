-- What to tell someone whose trace lacks what a script needs, in the terms of its own recorder.

local android = require "tracelua.record.android"
local perf = require "tracelua.record.perf"
local perfetto = require "tracelua.record.perfetto"
local plan = require "tracelua.record.plan"
local trace_cmd = require "tracelua.record.trace_cmd"

local advice = {}

-- By trace.format. Any other, such as Chrome's JSON, comes from a recorder that has no recipes.
local RECORDERS = {
  perfetto = perfetto,
  ["trace.dat"] = trace_cmd,
  ftrace = trace_cmd,
  perf = perf,
  ["perf script"] = perf,
}
local OTHER = { risks = {}, part = function() end }

local function target_of(trace)
  local metadata = trace.metadata
  local release = android.release_in(metadata)
  return {
    recorder = RECORDERS[trace.format] or OTHER,
    android = trace.format == "perfetto" and release or nil,
    -- A recorder that tells its own version and the system's would also have told Android's.
    linux = not release and metadata.system_name and metadata.tracing_service_version,
  }
end

--- Text for needs, each a list of alternatives, or nil if there is nothing to say. `metric` is the
--- declaration of the script, if it has one.
function advice.of(needs, trace, metric)
  local wanted = {}
  for i, need in ipairs(needs) do
    wanted[i] = { needs = { need }, recipes = metric and metric.recipes }
  end
  local made, lines = plan.make(wanted, target_of(trace)), {}
  for _, unmet in ipairs(made.unmet) do
    table.insert(lines, unmet.reason .. ".")
  end
  if not made.is_empty then table.insert(lines, made.target.recorder.hint(made)) end
  if made.needs_app then table.insert(lines, "# Put the name of the app in place of APP.") end
  for _, note in ipairs(made.notes) do
    table.insert(lines, "# " .. note)
  end
  return lines[1] and table.concat(lines, "\n")
end

return advice
