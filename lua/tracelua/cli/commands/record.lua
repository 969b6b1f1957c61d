-- traceLua record: records what metrics need, on this machine or on an Android device.

local analysis = require "tracelua.analysis"
local console = require "tracelua.base.console"
local core = require "tracelua.core"
local declaration = require "tracelua.script.declaration"
local fail = require "tracelua.base.fail"
local files = require "tracelua.base.files"
local jobs = require "tracelua.record.jobs"
local lfs = require "lfs"
local names = require "tracelua.base.names"
local output = require "tracelua.base.output"
local protect = require "tracelua.base.protect"
local recording = require "tracelua.cli.recording"
local runner = require "tracelua.run.runner"
local scripts = require "tracelua.run.scripts"
local session = require "tracelua.record.session"
local system = require "tracelua.system"
local unicode = require "tracelua.unicode"
local units = require "tracelua.base.units"

local USUAL_TIME = core.duration("10s")

local command = {
  summary = "Record what metrics need, with Perfetto, trace-cmd or perf.",
  usage = { "[OPTIONS] METRIC... -o FILE [-- COMMAND...]" },
  runs_program = true,
  options = {
    { name = "output", short = "o", value = "FILE", help = "the trace; it never replaces another" },
    { name = "time", short = "t", value = "T", type = "duration",
      help = "how long to record; 0 for until Ctrl-C (default: 10s, or until COMMAND ends)" },
    { name = "adb", value = "SERIAL", bare = "",
      help = "record on an Android device, and run COMMAND there" },
    { name = "for", value = "RECORDER",
      choices = function() return { "perfetto", "trace-cmd", "perf" } end,
      help = "the recorder, if not the one that can answer the most" },
    recording.APP, recording.ALSO,
    { name = "pass", value = "WORD", many = true,
      help = "add this word to the recorder's options; may repeat" },
    "trust", "timeout", "max-memory",
  },
  examples = {
    { "sudo traceLua record cpu latency -o trace.dat", "ten seconds of this machine" },
    { "traceLua record hotspots -o make.perf -- make", "a profile of one command" },
    { "traceLua record jank --adb -t 20s -o scroll.pftrace", "twenty seconds of a phone" },
  },
}

local function check_usage(options)
  if not options.output then fail.usage("name the trace to write, with -o FILE") end
  if options.adb and options["for"] and options["for"] ~= "perfetto" then
    fail.usage("--adb records with the device's Perfetto, not with %s", options["for"])
  end
  local name = options.program[1]
  if name and not options.adb and not jobs.exists(name) then
    fail.usage("there is no program '%s' to run", name)
  end
end

local function duration_of(options)
  if options.time == 0 then return nil end
  if options.time or options.program[1] then return options.time end
  return USUAL_TIME
end

-- Recorders rename what is in their way and leave files beside their own, so they get a folder.
local function make_folder(out)
  if not out.draft then fail.usage("a recording needs a file, and %s is none", out.name) end
  local folder = out.draft .. ".d"
  system.temporary_folder(folder)
  files.make_folder(folder)
  return folder
end

local function announce(driver, made, request)
  recording.check(made, driver.name)
  if made.is_empty then fail.usage("there is nothing to record: name a metric that needs data") end
  if made.needs_app then fail.usage("%s is of one app: name it with --app", made.needs_app) end
  if made.absent[1] then console.warn("this kernel lacks " .. names.join(made.absent)) end
  if console.quiet then return end
  for _, reason in ipairs(made.left_out) do
    console.say("left out: " .. reason)
  end
  for _, note in ipairs(made.notes) do
    console.say("note: " .. note)
  end
  local ends = { request.program[1] and request.program[1] .. " ends" }
  if request.duration then table.insert(ends, units.format(request.duration, "ns") .. " are up") end
  table.insert(ends, "you press Ctrl-C")
  console.say(("Recording with %s until %s."):format(driver.name, names.join(ends, "or")))
end

-- A trace may have come to lie at the output's path meanwhile. Then both must be kept.
local function publish(out, path)
  protect.release(out.claim)
  local moved, problem = pcall(function()
    protect.output(out.name)
    files.move(path, out.path)
  end)
  if moved then return end
  system.temporary_folder(nil)
  fail.with(fail.SCRIPT, "%s\nThe recording is in %s", select(2, fail.explain(problem)), path)
end

local function warn_of_unmet(made, trace)
  for _, metric in ipairs(made.answered) do
    local unmet = metric.params and declaration.unmet(metric, trace) or {}
    if unmet[1] then
      local text = "%s will not answer: it needs %s, and the trace has none"
      console.warn(text:format(metric.name, declaration.say_needs(unmet)))
    end
  end
end

local function verdict(trace, options)
  local size = units.format(lfs.attributes(options.output, "size"), "bytes")
  local lines = { ("%s: %s, %s."):format(options.output, units.format(trace.dur, "ns"), size) }
  local outcome = runner.run(scripts.metric("overrun"), trace, {}, analysis.settings(options))
  local result = outcome.result or { advice = { "The trace does not say whether it lost data." } }
  for _, sentences in ipairs { result.findings or {}, result.advice } do
    table.move(sentences, 1, #sentences, #lines + 1, lines)
  end
  return unicode.clean(table.concat(lines, "\n"), true) .. "\n"
end

function command.main(options, words)
  check_usage(options)
  local metrics = recording.metrics(options, words)
  local out <close> = output.open(options.output)
  local folder = make_folder(out)
  local request = {
    metrics = metrics, app = options.app, recorder = options["for"], serial = options.adb,
    duration = duration_of(options), program = options.program, passed = options.pass or {},
    folder = folder, path = folder .. "/" .. files.last_name(out.path) .. ".part",
  }
  local driver, made = session.choose(request)
  announce(driver, made, request)
  local outcome = session.record(driver, made, request)

  if system.identify(request.path) ~= "trace" then
    if outcome.complain then outcome.complain() end
    fail.with(fail.SCRIPT, "%s wrote no trace", driver.name)
  end
  publish(out, request.path)
  local trace, problem, status = analysis.load(options.output, options, { tables = { "loss" } })
  if not trace and outcome.complain then outcome.complain() end
  if not trace then fail.with(status, "%s: %s", options.output, problem) end
  warn_of_unmet(made, trace)
  local shown <close> = output.open()
  shown:write(verdict(trace, options))
  shown:commit()
  if outcome.failure then
    fail.with(fail.SCRIPT, "%s ended with exit status %d", options.program[1], outcome.failure)
  end
end

return command
