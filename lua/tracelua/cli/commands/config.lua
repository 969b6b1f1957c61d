-- traceLua config: a Perfetto config, or a recorder's command line, for metrics.

local android = require "tracelua.record.android"
local fail = require "tracelua.base.fail"
local names = require "tracelua.base.names"
local output = require "tracelua.base.output"
local plan = require "tracelua.record.plan"
local recording = require "tracelua.cli.recording"

local RECORDERS = {
  perfetto = require "tracelua.record.perfetto",
  ["trace-cmd"] = require "tracelua.record.trace_cmd",
  perf = require "tracelua.record.perf",
}

local command = {
  summary = "Print a config or a command that records what metrics need.",
  usage = { "[OPTIONS] METRIC..." },
  options = {
    { name = "for", value = "RECORDER", default = "perfetto",
      help = "perfetto, android, android:VERSION, trace-cmd or perf" },
    { name = "time", short = "t", value = "T", type = "duration", default = "10s",
      help = "how long to record; 0 for until it is stopped" },
    recording.APP, recording.ALSO, "output", "trust", "timeout", "max-memory",
  },
  examples = {
    { "traceLua config cpu oom -o config.txtpb", "for perfetto --txt -c" },
    { "traceLua config jank --for android:13", "the same, for a phone" },
    { "traceLua config latency --for trace-cmd", "a command line" },
  },
}

local function target_of(text)
  if RECORDERS[text] then return { recorder = RECORDERS[text] } end
  if text == "android" then return { recorder = RECORDERS.perfetto, android = android.USUAL } end
  local version = text:match("^android:(.*)")
  if not version then
    local known = { "perfetto", "android", "trace-cmd", "perf" }
    fail.usage("--for has %s", names.unknown("recorder", text, known))
  end
  local release = tonumber(version:match("^(%d%d?)L?$") or "")
  if not release or release < android.OLDEST or release > android.LATEST + 10 then
    fail.usage("--for android:VERSION takes a release from %d on, such as 14, not '%s'",
      android.OLDEST, version)
  end
  return { recorder = RECORDERS.perfetto, android = release }
end

local function comments(made)
  local lines = {}
  for _, unmet in ipairs(made.unmet) do
    table.insert(lines, ("# Not for %s: %s.\n"):format(unmet.name, unmet.reason))
  end
  for _, reason in ipairs(made.left_out) do
    table.insert(lines, ("# Left out: %s.\n"):format(reason))
  end
  for _, note in ipairs(made.notes) do
    table.insert(lines, ("# Note: %s.\n"):format(note))
  end
  if made.needs_app then table.insert(lines, "# Put the name of the app in place of APP.\n") end
  return table.concat(lines)
end

function command.main(options, words)
  local target = target_of(options["for"])
  target.app = options.app
  local made = plan.whole(recording.metrics(options, words), target)
  recording.check(made, target.android and "Android " .. target.android or target.recorder.name)
  local heading, body = target.recorder.instructions(made, options.time > 0 and options.time or nil)
  local out <close> = output.open(options.output)
  out:write(heading .. comments(made) .. body)
  out:commit()
end

return command
